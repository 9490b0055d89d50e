"""Documents from a feed or the API."""

import pytest

from classifier.datasets.posting import NewDocument, add_documents
from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.errors import UserError
from classifier.models import Document, Label, Origin
from classifier.tags.changes import tag_document
from tests.support.factories import make_label
from tests.support.uploads import stored


@pytest.fixture
def dataset(project):
    return project.datasets.create(name="API", kind="api", state="ready")


def test_repeats_stay_and_ids_come_in_order(dataset):
    rows = [NewDocument("球队夺冠"), NewDocument("<p>股市\0大涨</p>"), NewDocument("球队夺冠")]
    ids = add_documents(dataset, rows, None)
    assert [Document.objects.get(pk=pk).text for pk in ids] == ["球队夺冠", "股市大涨", "球队夺冠"]
    dataset.refresh_from_db()
    assert dataset.added == len(set(ids)) == 3


def test_an_outside_id_updates_its_document_and_keeps_peoples_tags(project, dataset, editor):
    first = [NewDocument("球队领先", outside_id="a"), NewDocument("股市开盘", outside_id="b")]
    ids = add_documents(dataset, [*first, first[0]], None)
    tag_document(
        project.first_field, ids[0], [make_label(project, "体育").pk], editor, Origin.PICKED
    )
    again = [
        NewDocument("球队夺冠", outside_id="a", labels=["财经"]),
        NewDocument("股市开盘", outside_id="b", labels=["财经"]),
    ]
    assert add_documents(dataset, again, None) == ids[:2]
    assert stored(project) == {"球队夺冠": "体育", "股市开盘": "财经"}
    assert filtered_documents(project.first_field, DocumentFilter(q="夺冠")).count() == 1
    assert not filtered_documents(project.first_field, DocumentFilter(q="领先"))


@pytest.mark.parametrize("bad", [NewDocument(" "), NewDocument("稿件", labels=["甲", "乙"])])
def test_one_bad_row_stores_none(dataset, bad):
    with pytest.raises(UserError):
        add_documents(dataset, [NewDocument("球队夺冠", labels=["体育"]), bad], None)
    assert not Document.objects.exists()
    assert not Label.objects.exists()
