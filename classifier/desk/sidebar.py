"""What the desk shows around the article: the labels to pick from, and the progress."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.cache import cache
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils import timezone

from classifier.desk.queues import open_flags
from classifier.han import HAN
from classifier.models import Document, Field, Label, Project, Skip, Tag, Verdict
from classifier.projects.label_names import other_names, shown_description, shown_name

RECENT_TAGS = 100
# With more labels, the progress panel lists only those that have tags.
MOST_COUNTED = 100
# A count is kept this many times as long as it took, so a large project is seldom counted.
KEPT_FOR = 50

_HAN_OR_WORD = re.compile(rf"([{HAN}]+)|[^\W_{HAN}]+")


class Agreement(NamedTuple):
    agreed: int
    total: int


@dataclass(frozen=True)
class DeskProgress:
    tags_by_label: list[tuple[Label, int]]
    untagged: dict[Field, int]
    # For each field, the leading one last: on blind tags, and on those with a suggestion.
    agreement: dict[Field, tuple[Agreement, Agreement]]
    flagged: int
    skipped: int

    @property
    def most_tags(self) -> int:
        return max([1, *(count for _, count in self.tags_by_label)])

    @property
    def parent_ids(self) -> set[int | None]:
        return {label.parent_id for label, _ in self.tags_by_label}


def label_choices(field: Field) -> list[dict[str, Any]]:
    """Keywords are too many to list, and are completed as they are typed."""
    if field.takes_keywords:
        return []
    labels = list(Label.objects.active(field).select_related("parent"))
    uses = _counts(field)[0]
    others = other_names([label.pk for label in labels])
    return [
        {
            "id": label.pk,
            "name": shown_name(field, label.name),
            "parent": shown_name(field, label.parent.name) if label.parent else "",
            "description": shown_description(label),
            "names": [(name, syllables(name)) for name in (label.name, *others[label.pk])],
            "uses": uses.get(label.pk, 0),
        }
        for label in labels
    ]


@lru_cache(maxsize=10_000)
def syllables(name: str) -> list[str]:
    """The pinyin of each character, and each other word: what an editor types the starts of."""
    found = []
    for match in _HAN_OR_WORD.finditer(name):
        if match[1]:
            from pypinyin import lazy_pinyin

            found += lazy_pinyin(match[1])
        else:
            found.append(match[0])
    return found


def desk_progress(field: Field, user: User, beside: Sequence[Field] = ()) -> DeskProgress:
    counts, untagged = _counts(field)
    labels = [] if field.takes_keywords else list(Label.objects.active(field))
    if len(labels) > MOST_COUNTED:
        labels = [label for label in labels if label.pk in counts]
    return DeskProgress(
        tags_by_label=[(label, counts.get(label.pk, 0)) for label in labels],
        untagged={field: untagged} | {other: _counts(other)[1] for other in beside},
        agreement={
            one: (_agreement(one, True), _agreement(one, False)) for one in (*beside, field)
        },
        flagged=open_flags().filter(_visible(field.project), project=field.project).count(),
        skipped=_skips(field.project, user).count(),
    )


def skipped_flags(project: Project, user: User) -> bool:
    return _skips(project, user).filter(document__in=open_flags().values("pk")).exists()


def _visible(project: Project) -> Exists:
    return Exists(Document.objects.visible(project).filter(pk=OuterRef("document")))


def _skips(project: Project, user: User) -> QuerySet[Skip]:
    return Skip.objects.filter(_visible(project), user=user, until__gt=timezone.now())


def _agreement(field: Field, blind: bool) -> Agreement:
    verdicts = Verdict.objects.filter(field=field, blind__in=[blind], event__undone=False)
    latest = list(verdicts.order_by("-event_id").values_list("agreed", flat=True)[:RECENT_TAGS])
    return Agreement(latest.count(True), len(latest))


def _counts(field: Field) -> tuple[dict[int, int], int]:
    """People's tags by label, and the number of documents left to tag."""
    key = f"desk-counts-{field.pk}-{field.created_at.timestamp()}"
    if counts := cache.get(key):
        return counts
    began = time.monotonic()
    documents = Document.objects.of(field)
    tags = Tag.objects.filter(field=field, document__in=documents.tagged_by_people().values("pk"))
    by_label = {} if field.takes_keywords else dict(tags.values_list("label").annotate(Count("pk")))
    counts = by_label, documents.left_to_tag(field).count()
    # Whole seconds, so that a small project's counts are never kept.
    cache.set(key, counts, int(KEPT_FOR * (time.monotonic() - began)))
    return counts
