"""What the team has tagged: by day, by person, and where two people tagged one document."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from classifier.documents.visibility import visible_taggings
from classifier.models import Field, TagChange
from classifier.models.documents import BY_EDITORS
from classifier.projects.label_lookup import merge_targets

DAYS_SHOWN = 30
SECOND_TAGS_COMPARED = 2000


class Person(NamedTuple):
    id: int
    name: str
    today: int
    recent: int
    total: int


@dataclass(frozen=True)
class Activity:
    """Counts of documents, by who set their present tags and when."""

    days: dict[date, int]
    people: list[Person]


class Pair(NamedTuple):
    names: tuple[str, ...]
    both: int
    agreed: int

    @property
    def share(self) -> float:
        return self.agreed / self.both


@dataclass(frozen=True)
class Agreement:
    pairs: list[Pair]
    differing_change_ids: list[int]


def activity(field: Field) -> Activity:
    today, zone = timezone.localdate(), timezone.get_default_timezone()
    days = [today - timedelta(days=back) for back in reversed(range(DAYS_SHOWN))]
    starts = [datetime.combine(day, time.min, zone) for day in days]
    # Counting from each midnight on spares SQLite a call to Python for each row's day.
    since = [Count("tagged_by", filter=Q(tagged_at__gte=start)) for start in starts]
    tagged = visible_taggings(field).filter(origin__in=BY_EDITORS, tagged_by__isnull=False)
    rows = list(
        tagged.values_list("tagged_by").annotate(
            total=Count("tagged_by"), **{f"since_{n}": count for n, count in enumerate(since)}
        )
    )
    names = dict(User.objects.filter(pk__in=[row[0] for row in rows]).values_list("pk", "username"))
    sums = [sum(row[2 + n] for row in rows) for n in range(DAYS_SHOWN)] + [0]
    people = [Person(row[0], names[row[0]], row[-1], row[2], row[1]) for row in rows]
    return Activity(
        days={day: sums[n] - sums[n + 1] for n, day in enumerate(days)},
        people=sorted(people, key=lambda person: (-person.recent, -person.total, person.name)),
    )


def agreement(field: Field) -> Agreement:
    """Of the latest second tags. A document counts once for a pair, as they last left it."""
    targets = merge_targets(field)
    rows = _second_tags(field).values_list(
        "pk",
        "document",
        "old_tagged_by__username",
        "event__user__username",
        "old_label_ids",
        "label_ids",
    )
    seen, differing = set(), []
    both, agreed = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for pk, document, first, second, old, new in rows[:SECOND_TAGS_COMPARED]:
        names = tuple(sorted((first, second)))
        if (document, names) in seen:
            continue
        seen.add((document, names))
        both[names] += 1
        if {targets[label] for label in old} == {targets[label] for label in new}:
            agreed[names] += 1
        else:
            differing.append(pk)
    return Agreement([Pair(names, n, agreed[names]) for names, n in both.most_common()], differing)


def _second_tags(field: Field) -> QuerySet[TagChange]:
    changes = TagChange.objects.standing().filter(
        old_tagged_by__isnull=False,
        old_origin__in=BY_EDITORS,
        origin__in=BY_EDITORS,
        field=field,
        event__user__isnull=False,
        document__deleted_in=None,
    )
    changes = changes.exclude(event__user=F("old_tagged_by"))
    return changes.order_by("-pk")
