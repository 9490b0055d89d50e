from django.db.models import F

from classifier.models import Field, Project, Version
from classifier.models.cached_sql import cached_by_id
from tests.support.factories import make_version


def test_an_object_has_the_values_and_types_that_the_orm_gives(project):
    make_version(project)
    for query in (
        Project.objects.all(),
        Field.objects.all(),
        Version.objects.all(),
        Version.objects.only("file", "label_ids"),
        Project.objects.annotate(field_made=F("fields__created_at")),
    ):
        expected = query.get()
        found = cached_by_id(query.all)(expected.pk)
        assert typed(found) == typed(expected)


def typed(row):
    return {name: (value, type(value)) for name, value in vars(row).items() if name != "_state"}
