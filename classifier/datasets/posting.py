"""Documents that arrive from a feed or the API."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import MAXYEAR, MINYEAR, datetime
from functools import cache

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
from classifier.files.text import label_key, plain_text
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
from classifier.models.documents import AUTOMATIC, digest_of
from classifier.projects.announcing import announce_tags
from classifier.projects.label_lookup import label_ids_by_document
from classifier.projects.labels import checked_name
from classifier.projects.lookup import get_field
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
    # The labels of any field, by its name. `labels` are the first field's.
    fields: dict[str, list[str]] = field(default_factory=dict)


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
    stays deleted. A field for which a row has no labels is left as it is.
    """
    list(Dataset.objects.select_for_update(no_key=True).filter(pk=dataset.pk).values("pk"))
    checks = _Checks(dataset.project)
    rows = [_checked(checks, row, place) for place, row in enumerate(rows)]
    arrivals = [Arrival(row, digest_of(row.title, row.text), {}) for row in rows]
    named = {name for row in rows for name in row.fields}
    fields = [one for one in dataset.project.all_fields if one.name in named]
    for one in fields:
        _give_labels(dataset, one, arrivals)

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
    pairs = [(document, latest[key]) for key, document in stored.items()]
    if changes := [(one, wanted) for one in fields if (wanted := _corrections(one, pairs))]:
        event = record_given_tags(dataset, user)
        for one, wanted in changes:
            set_tags(event, one, wanted, Origin.IMPORTED)
    if new_keys or edited:
        _note_arrival(dataset, user, len(new_keys), edited)
        start_scoring(dataset.project)
    return [ids[key] for key in keys]


def _give_labels(dataset: Dataset, field: Field, arrivals: list[Arrival]) -> None:
    labels = ArrivingLabels(dataset, field)
    names = [arrival.row.fields.get(field.name, []) for arrival in arrivals]
    labels.expect(name for each in names for name in each)
    for arrival, label_ids in zip(arrivals, map(labels.ids, names), strict=True):
        arrival.given[field.pk] = Given(label_ids, Origin.IMPORTED if label_ids else "")
    labels.publish()
    _check_labels(field, arrivals, labels.used)


def _storable(text: str) -> str:
    """No database takes half a surrogate pair, and PostgreSQL takes no NUL."""
    return text.replace("\0", "").encode(errors="replace").decode().strip()


class _Checks:
    """Rows repeat the names of fields and labels, so each is checked once."""

    def __init__(self, project: Project) -> None:
        self.field_name = cache(lambda name: get_field(project, name).name)
        self.label_name = cache(lambda name: checked_name(_storable(name)))


def _checked(checks: _Checks, row: Content, place: int) -> NewDocument:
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
    fields = _labels_by_field(checks, row, place)
    return NewDocument(text, title, [], row.date, link, source, outside_id, extra, fields)


def _labels_by_field(checks: _Checks, row: Content, place: int) -> dict[str, list[str]]:
    """Only the fields that it has labels for, under their own names, the first among them."""
    fields: dict[str, list[str]] = {}
    for name, labels in [("", row.labels), *row.fields.items()]:
        try:
            field_name = checks.field_name(name)
            if not (names := list(map(checks.label_name, labels))):
                continue
            first = fields.setdefault(field_name, names)
            if first != names and {*map(label_key, first)} != {*map(label_key, names)}:
                template = gettext_noop("The field “%(name)s” is given twice, with other labels.")
                raise UserError(template, name=field_name)
        except UserError as error:
            raise BadDocument(error, place, f"fields.{name}" if name else "labels") from None
    return fields


def _check_labels(field: Field, arrivals: list[Arrival], label_ids: set[int]) -> None:
    retired = Label.objects.filter(pk__among=label_ids, retired=True).in_bulk()
    where = "labels" if field.number == 1 else f"fields.{field.name}"
    for place, one in enumerate(arrival.given[field.pk] for arrival in arrivals):
        if len(one.label_ids) > 1 and not field.multi_label:
            error = UserError(gettext_noop("This project takes one label per document."))
            if field.project.all_fields[1:]:
                template = gettext_noop("The field “%(name)s” takes one label per document.")
                error = UserError(template, name=field.name)
            raise BadDocument(error, place, where)
        if names := [retired[pk].name for pk in one.label_ids if pk in retired]:
            error = UserError(gettext_noop("The label “%(name)s” is retired."), name=names[0])
            raise BadDocument(error, place, where)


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


def _corrections(field: Field, pairs: list[tuple[Document, Arrival]]) -> dict[int, list[int]]:
    """The sender may correct its own labels, and the model's, until an editor has decided."""
    given = {old.pk: new.given[field.pk].label_ids for old, new in pairs if not old.deleted_in_id}
    sent = {pk: label_ids for pk, label_ids in given.items() if label_ids}
    present = label_ids_by_document(field, sent)
    models_own = Tagging.objects.filter(field=field, document__among=sent, origin__in=AUTOMATIC)
    by_model = set(models_own.values_list("document", flat=True))
    wanted = {pk: ids for pk, ids in sent.items() if pk in by_model or ids != present.get(pk)}
    decisions = TagChange.objects.decisions().filter(field=field, document__among=wanted)
    for pk in decisions.values_list("document", flat=True):
        del wanted[pk]
    return wanted


def record_given_tags(dataset: Dataset, user: User | None) -> Event:
    template = gettext_noop("Tagged stored documents with the labels in %(name)s")
    return record(dataset.project, user, Event.Kind.TAGS, template, name=dataset.name)


def _note_arrival(dataset: Dataset, user: User | None, added: int, edited: int) -> None:
    Dataset.objects.filter(pk=dataset.pk).update(added=F("added") + added)
    template = gettext_noop("Took in documents from %(name)s: %(added)s new, %(edited)s edited")
    kind = Event.Kind.DOCUMENTS
    record(dataset.project, user, kind, template, name=dataset.name, added=added, edited=edited)
