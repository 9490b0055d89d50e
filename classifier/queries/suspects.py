"""The tags most likely wrong, as the newest training ranked them."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef

from classifier.models import Confirmation, Document, Label, OutOfFold, Project
from classifier.queries.labels import label_ids_by_document, merge_targets

BATCH_SIZE = 200


class Suspect(NamedTuple):
    document_id: int
    label_ids: list[int]
    suggested_ids: list[int]


def stored_ranking(project: Project) -> list[Any] | None:
    checked = OutOfFold.objects.filter(version__project=project).order_by("-version__number")
    newest = checked.values_list("version", "version__created_at").first()
    return _ranking(*newest) if newest else None


def suspects(project: Project) -> Iterator[Suspect]:
    """Those that the model would have tagged otherwise, likeliest first."""
    return unsettled(project, [row for row in stored_ranking(project) or () if row[3]])


def unsettled(project: Project, ranking: list[Any]) -> Iterator[Suspect]:
    """The ranked documents that still have the same tags, and that nobody has confirmed."""
    targets = merge_targets(project)
    active = set(Label.objects.active(project).values_list("pk", flat=True))
    confirmed = Confirmation.objects.filter(document=OuterRef("pk"), event__undone=False)
    documents = Document.objects.visible(project).tagged_by_people().exclude(Exists(confirmed))
    for start in range(0, len(ranking), BATCH_SIZE):
        batch = ranking[start : start + BATCH_SIZE]
        still_open = documents.filter(pk__in=[row[0] for row in batch])
        tags = label_ids_by_document(list(still_open.values_list("pk", flat=True)))
        for pk, given_ids, suggested_ids, _ in batch:
            given = {targets[label_id] for label_id in given_ids}
            suggested = {targets[label_id] for label_id in suggested_ids} & active
            now = active.intersection(tags.get(pk, ()))
            if now and now == given & active and suggested and suggested != now:
                yield Suspect(pk, tags[pk], sorted(suggested))


@lru_cache(maxsize=2)
def _ranking(version_id: int, created_at: datetime) -> list[Any]:
    """The time is part of the key, since a restored database may use an id again."""
    rankings = OutOfFold.objects.filter(pk=version_id).values_list("ranking", flat=True)
    return rankings.first() or []
