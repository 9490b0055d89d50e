"""Adding, renaming and deleting a project's fields."""

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Q

from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.files.text import label_key
from classifier.jobs.follow_up import start_scoring
from classifier.models import Dataset, Event, Feed, Field, Kind, Project, WordPressSite

MAX_FIELDS = 20
MAX_NAME_LENGTH = 100


@transaction.atomic
def add_field(
    project: Project,
    user: User | None,
    name: str,
    kind: Kind = Kind.ONE,
    pending_in: Dataset | None = None,
) -> Field:
    """Every document starts untagged in it. An upload's stays hidden until `publish_field`."""
    Project.objects.select_for_update(no_key=True).filter(pk=project.pk).exists()
    others = list(Field.with_pending.filter(project=project))
    if len(others) >= MAX_FIELDS:
        raise UserError(gettext_noop("A project can have %(limit)s fields."), limit=MAX_FIELDS)
    field = project.fields.create(
        number=others[-1].number + 1,
        name=checked_field_name(name, others),
        multi_label=kind != Kind.ONE,
        takes_keywords=kind == Kind.KEYWORDS,
        pending_in=pending_in,
    )
    project.all_fields = [
        field if one == field else one for one in fields_seen_by(project, pending_in)
    ]
    add_missing_taggings(field)
    if not pending_in:
        _record_added(field, user)
    return field


def publish_field(field: Field, user: User | None) -> None:
    field.pending_in = None
    field.save(update_fields=["pending_in"])
    _record_added(field, user)


def _record_added(field: Field, user: User | None) -> None:
    template = gettext_noop("Added the field %(name)s")
    record(field, user, Event.Kind.SETTINGS, template, name=field.name)


def fields_seen_by(project: Project, upload: Dataset | None) -> list[Field]:
    """The project's fields, with those that this upload is bringing."""
    shown = Q(pending_in=None) | Q(pending_in=upload)
    fields = list(Field.with_pending.filter(shown, project=project))
    for field in fields:
        field.project = project
    return fields


def checked_field_name(name: str, others: list[Field]) -> str:
    name = " ".join(name.replace("\0", " ").split())
    if not label_key(name) or len(name) > MAX_NAME_LENGTH:
        template = gettext_noop("A field's name needs 1 to %(limit)s characters.")
        raise UserError(template, limit=MAX_NAME_LENGTH)
    same = next((other for other in others if label_key(other.name) == label_key(name)), None)
    if same and same.pending_in_id:
        template = gettext_noop("An import that is under way brings a field named “%(name)s”.")
        raise UserError(template, name=name)
    if same:
        raise UserError(gettext_noop("There is a field named “%(name)s” already."), name=name)
    return name


def add_missing_taggings(field: Field) -> None:
    """Scoring calls this too: on PostgreSQL, documents may arrive while their field is added."""
    if field.number == 1:
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO classifier_tagging (document_id, field_id, origin, sample_key, dated_at)"
            " SELECT document_id, %s, '', sample_key, dated_at FROM classifier_tagging AS first"
            " WHERE field_id = %s AND NOT EXISTS (SELECT 1 FROM classifier_tagging"
            " WHERE document_id = first.document_id AND field_id = %s) ON CONFLICT DO NOTHING",
            [field.pk, field.project.first_field.pk, field.pk],
        )


@transaction.atomic
def rename_field(field: Field, user: User | None, name: str) -> None:
    Project.objects.select_for_update(no_key=True).filter(pk=field.project_id).exists()
    others = Field.with_pending.filter(project=field.project_id).exclude(pk=field.pk)
    name = checked_field_name(name, list(others))
    if name != field.name:
        template = gettext_noop("Renamed the field %(name)s to %(other)s")
        record(field, user, Event.Kind.SETTINGS, template, name=field.name, other=name)
        field.name = name
        field.save(update_fields=["name"])


@transaction.atomic
def remove_field(field: Field, user: User | None) -> None:
    """Its rows. `versions.stored_files.delete_field` deletes its files too."""
    if field.number == 1:
        raise UserError(gettext_noop("A project's first field cannot be deleted."))
    project, gone = field.project, set(field.labels.values_list("pk", flat=True))
    sites = WordPressSite.objects.filter(Q(category_field=field) | Q(tag_field=field))
    if sites.connected().exists():
        raise UserError(gettext_noop("WordPress uses this field. Disconnect the site first."))
    sites.delete()
    for feed in Feed.objects.filter(dataset__project=project).select_for_update(of=["self"]):
        feed.categories = {name: None if pk in gone else pk for name, pk in feed.categories.items()}
        feed.save(update_fields=["categories"])
    template = gettext_noop("Deleted the field %(name)s")
    record(project, user, Event.Kind.SETTINGS, template, name=field.name)
    field.delete()
    project.all_fields = list(project.fields.all())
    # A run that was storing this field's answers fails, and it was for the others too.
    start_scoring(project)
