"""Documents that arrive from a feed or the API."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import MAXYEAR, MINYEAR, datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F

from classifier.bulk import batches
from classifier.datasets.arriving_labels import ArrivingLabels
from classifier.documents.search import index_documents
from classifier.documents.storing import (
    CONTENT_COLUMNS,
    MAX_OUTSIDE_ID_LENGTH,
    Arrival,
    Content,
    Given,
    content_of,
    insert_documents,
)
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.files import limits
from classifier.files.text import plain_text
from classifier.jobs.follow_up import start_scoring
from classifier.models import (
    Dataset,
    Document,
    Event,
    Field,
    Label,
    Origin,
    Prediction,
    Project,
    TagChange,
    Tagging,
)
from classifier.models.documents import digest_of
from classifier.projects.announcing import announce_tags
from classifier.projects.label_lookup import label_ids_by_document
from classifier.projects.labels import checked_name
from classifier.tags.changes import set_tags


@dataclass
class NewDocument:
    text: str
    title: str = ""
    labels: list[str] = field(default_factory=list)
    date: datetime | None = None
    link: str = ""
    source: str = ""
    outside_id: str = ""
    extra: dict[str, str] = field(default_factory=dict)


class BadDocument(UserError):
    """`place` counts the rows from 0."""

    def __init__(self, error: UserError, place: int, field: str, too_large: bool = False) -> None:
        super().__init__(error.template, **error.values)
        self.place, self.field, self.too_large = place, field, too_large


@transaction.atomic
def post_documents(project: Project, rows: Iterable[Content], user: User) -> list[int]:
    """Add to the project's one dataset of posted documents."""
    posted = project.datasets.filter(kind=Dataset.Kind.API, state=Dataset.State.READY)
    if not (dataset := posted.first()):
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        dataset = posted.first() or project.datasets.create(
            name="API", kind=Dataset.Kind.API, state=Dataset.State.READY
        )
    return add_documents(dataset, rows, user)


@transaction.atomic
def add_documents(dataset: Dataset, rows: Iterable[Content], user: User | None) -> list[int]:
    """Store all the rows of a feed or an API call, or none, and return each row's document id.

    Repeats stay. An outside id that the dataset holds already updates its document, whose tags
    only change if no editor has set, removed or confirmed them. A document that someone deleted
    stays deleted.
    """
    list(Dataset.objects.select_for_update(no_key=True).filter(pk=dataset.pk).values("pk"))
    field = dataset.project.first_field
    labels = ArrivingLabels(dataset, field)
    rows = [_checked(row, place) for place, row in enumerate(rows)]
    labels.expect(name for row in rows for name in row.labels)
    arrivals = [_arrival(row, field, labels.ids(row.labels)) for row in rows]
    labels.publish()
    _check_labels(field, arrivals, labels.used)

    # Of rows that share an outside id, the last one counts.
    keys = [row.outside_id or number for number, row in enumerate(rows)]
    latest = dict(zip(keys, arrivals, strict=True))
    stored = _by_outside_id(dataset, [key for key in latest if isinstance(key, str)])
    ids: dict[str | int, int] = {key: document.pk for key, document in stored.items()}
    new_keys = [key for key in latest if key not in stored]
    for batch in batches(new_keys):
        ids |= zip(batch, insert_documents(dataset, [latest[k] for k in batch], user), strict=True)
        tagged = [key for key in batch if any(one.origin for one in latest[key].given.values())]
        announce_tags(dataset.project, [ids[key] for key in tagged])
    edited = sum(_edit(document, latest[key]) for key, document in stored.items())
    _retag(dataset, field, user, [(document, latest[key]) for key, document in stored.items()])
    if new_keys or edited:
        _note_arrival(dataset, user, len(new_keys), edited)
        start_scoring(dataset.project)
    return [ids[key] for key in keys]


def _arrival(row: Content, field: Field, label_ids: list[int]) -> Arrival:
    origin = Origin.IMPORTED if label_ids else ""
    return Arrival(row, digest_of(row.title, row.text), {field.pk: Given(label_ids, origin)})


def _storable(text: str) -> str:
    """No database takes half a surrogate pair, and PostgreSQL takes no NUL."""
    return text.replace("\0", "").encode(errors="replace").decode().strip()


def _checked(row: Content, place: int) -> NewDocument:
    def refuse(field: str, template: str, *, too_large: bool = False, **values: int) -> None:
        error = UserError(template, number=place + 1, **values)
        raise BadDocument(error, place, field, too_large)

    if len(row.title) + len(row.text) > limits.MAX_TEXT_CHARACTERS:
        template = gettext_noop("Document %(number)s is over the limit of %(limit)s characters.")
        refuse("text", template, too_large=True, limit=limits.MAX_TEXT_CHARACTERS)
    if len(row.outside_id) > MAX_OUTSIDE_ID_LENGTH:
        template = gettext_noop("The id of document %(number)s is over %(limit)s characters long.")
        refuse("outside_id", template, limit=MAX_OUTSIDE_ID_LENGTH)
    if row.date and not MINYEAR < row.date.year < MAXYEAR:
        refuse("date", gettext_noop("The date of document %(number)s is out of range."))
    title, text = plain_text(_storable(row.title)), plain_text(_storable(row.text))
    if not title and not text:
        refuse("text", gettext_noop("Document %(number)s has no text."))
    link, source, outside_id = map(_storable, (row.link, row.source, row.outside_id))
    extra = {_storable(name): _storable(value) for name, value in row.extra.items()}
    try:
        labels = [checked_name(_storable(name)) for name in row.labels]
    except UserError as error:
        raise BadDocument(error, place, "labels") from None
    return NewDocument(text, title, labels, row.date, link, source, outside_id, extra)


def _check_labels(field: Field, arrivals: list[Arrival], label_ids: set[int]) -> None:
    retired = Label.objects.filter(pk__in=label_ids, retired=True).in_bulk()
    for place, one in enumerate(arrival.given[field.pk] for arrival in arrivals):
        if len(one.label_ids) > 1 and not field.multi_label:
            error = UserError(gettext_noop("This project takes one label per document."))
            raise BadDocument(error, place, "labels")
        if names := [retired[pk].name for pk in one.label_ids if pk in retired]:
            error = UserError(gettext_noop("The label “%(name)s” is retired."), name=names[0])
            raise BadDocument(error, place, "labels")


def _by_outside_id(dataset: Dataset, outside_ids: list[str]) -> dict[str, Document]:
    return {
        document.outside_id: document
        for batch in batches(outside_ids)
        for document in dataset.documents.filter(outside_id__in=batch).select_for_update()
    }


def _edit(document: Document, arrival: Arrival) -> bool:
    content = dict(zip(CONTENT_COLUMNS, content_of(arrival.row), strict=True))
    if all(getattr(document, name) == value for name, value in content.items()):
        return False
    Document.objects.filter(pk=document.pk).update(**content, digest=arrival.digest)
    document.taggings.update(dated_at=content["date"] or document.created_at)
    if arrival.digest != document.digest:
        index_documents([(document.pk, arrival.row.title, arrival.row.text)])
        Prediction.objects.filter(document=document).delete()
    return True


def _retag(
    dataset: Dataset, field: Field, user: User | None, pairs: list[tuple[Document, Arrival]]
) -> None:
    """The sender may correct its own labels, and the model's, until an editor has decided."""
    given = {old.pk: new.given[field.pk].label_ids for old, new in pairs if not old.deleted_in_id}
    sent = {pk: label_ids for pk, label_ids in given.items() if label_ids}
    present = label_ids_by_document(field, sent)
    models_own = Tagging.objects.filter(field=field, document__among=sent, origin=Origin.MODEL)
    by_model = set(models_own.values_list("document", flat=True))
    wanted = {pk: ids for pk, ids in sent.items() if pk in by_model or ids != present.get(pk)}
    decisions = TagChange.objects.decisions().filter(field=field, document__among=wanted)
    for pk in decisions.values_list("document", flat=True):
        del wanted[pk]
    if wanted:
        set_tags(record_given_tags(dataset, user), field, wanted, Origin.IMPORTED)


def record_given_tags(dataset: Dataset, user: User | None) -> Event:
    template = gettext_noop("Tagged stored documents with the labels in %(name)s")
    return record(dataset.project, user, Event.Kind.TAGS, template, name=dataset.name)


def _note_arrival(dataset: Dataset, user: User | None, added: int, edited: int) -> None:
    Dataset.objects.filter(pk=dataset.pk).update(added=F("added") + added)
    template = gettext_noop("Took in documents from %(name)s: %(added)s new, %(edited)s edited")
    kind = Event.Kind.DOCUMENTS
    record(dataset.project, user, kind, template, name=dataset.name, added=added, edited=edited)
