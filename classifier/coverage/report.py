"""A field's coverage of a period, for the page, the workbook, the command and the API."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from django.db.models import Count, Q
from django.utils.translation import gettext as _

from classifier.bulk import batches
from classifier.coverage.counts import Tally, columns_in_use
from classifier.coverage.estimates import Estimate, estimate
from classifier.coverage.periods import Period, visible_taggings
from classifier.coverage.rising import Story, rising_stories
from classifier.files.writers.tables import write_workbook
from classifier.models import Field, Label
from classifier.models.documents import AUTOMATIC, NOT_BY_PEOPLE

# For a chart in a workbook. A keywords field has too many labels for a column each.
MOST_COLUMNS = 200


class Row(NamedTuple):
    label_id: int
    name: str
    stories: int
    before: int
    by_model: int
    # The share of all the period's stories, with the model's corrected answers for those that no
    # person tagged. None if there are none of those, or no answers.
    estimated: float | None
    estimated_before: float | None


class Figures:
    """Those of one period."""

    def __init__(self, tally: Tally, period: Period) -> None:
        self.tally, self.period = tally, period
        self.taggings = visible_taggings(tally.field, period)
        sizes = self.taggings.aggregate(
            stories=Count("document"),
            untagged=Count("document", filter=Q(origin="")),
            by_model=Count("document", filter=Q(origin__in=AUTOMATIC)),
        )
        self.stories, self.untagged, self.by_model = sizes.values()
        self.by_people = self.stories - self.untagged - self.by_model

    @cached_property
    def labels(self) -> Counter[int]:
        return self.tally.of(self.taggings)

    @cached_property
    def model_labels(self) -> Counter[int]:
        tagged = self.taggings.filter(origin__in=AUTOMATIC)
        return self.tally.of(tagged) if self.by_model else Counter()

    @cached_property
    def estimate(self) -> Estimate | None:
        rest = self.taggings.filter(origin__in=NOT_BY_PEOPLE)
        return estimate(self.tally.field, rest, self.untagged + self.by_model)

    @cached_property
    def shares(self) -> dict[int, float] | None:
        """None if some stories have neither a person's tag nor an estimate."""
        if not self.stories or (self.by_people < self.stories and not self.estimate):
            return None
        counts: dict[int, float] = dict(self.labels - self.model_labels)
        for label_id, count in self.estimate.counts.items() if self.estimate else ():
            for pk in self.tally.with_parents([label_id]):
                counts[pk] = counts.get(pk, 0) + count
        return {pk: min(count / self.stories, 1) for pk, count in counts.items()}


class Coverage:
    def __init__(self, field: Field, period: Period) -> None:
        self.field, self.period, self.tally = field, period, Tally(field)
        self.now, self.before = Figures(self.tally, period), Figures(self.tally, period.before)

    def rows(self, most: int | None = None) -> list[Row]:
        """The largest first."""
        now, before = self.now, self.before
        shares, earlier = (now.shares, before.shares) if now.estimate else (None, None)
        expected = {pk for pk, share in (shares or {}).items() if share * now.stories >= 0.5}
        ids = sorted(
            {*now.labels, *before.labels, *expected},
            key=lambda pk: (-(shares or {}).get(pk, 0), -now.labels[pk], -before.labels[pk], pk),
        )[:most]
        listed = Label.objects.listed(self.field).values_list("pk", "name")
        names = {pk: name for some in batches(ids) for pk, name in listed.filter(pk__among=some)}
        return [
            Row(
                pk,
                names[pk],
                now.labels[pk],
                before.labels[pk],
                now.model_labels[pk],
                None if shares is None else shares.get(pk, 0),
                None if earlier is None else earlier.get(pk, 0),
            )
            for pk in ids
            if pk in names
        ]

    @cached_property
    def over_time(self) -> dict[Period, Counter[int]]:
        parts = self.period.parts()
        counts = {part: self.tally.of(visible_taggings(self.field, part)) for part in parts}
        # Their sum saves counting the whole period again.
        self.now.labels = total = Counter[int]()
        for one in counts.values():
            total.update(one)
        return counts

    @cached_property
    def rising(self) -> list[Story]:
        return rising_stories(self.field, self.period)

    def as_json(self) -> dict[str, Any]:
        rows = self.rows()
        return {
            "labels": {row.name: row.stories for row in rows if row.stories},
            "rising": [
                {"words": story.words, "documents": sorted(self._ids(story))}
                for story in self.rising
            ],
            "from": str(self.period.first),
            "to": str(self.period.last),
            "stories": self.now.stories,
            "by_model": self.now.by_model,
            "untagged": self.now.untagged,
            "before": {row.name: row.before for row in rows if row.before},
            "estimated_shares": {r.name: round(r.estimated, 4) for r in rows if r.estimated},
        }

    def _ids(self, story: Story) -> list[int]:
        return list(story.documents(self.field).values_list("pk", flat=True))

    def write(self, path: Path) -> None:
        over_time, rows = self.over_time, self.rows()
        charted, days = rows[:MOST_COLUMNS], [_("First day"), _("Last day")]
        sheets: dict[str, list[Any]] = {
            _("Labels"): [
                [
                    *(_("Label"), _("Stories"), _("Period before"), _("Tagged by the model")),
                    *(_("Estimated share"), _("Estimated share before")),
                ],
                *([*row[1:5], *(share and round(share, 4) for share in row[5:])] for row in rows),
            ],
            _("Periods"): [
                [*days, _("Stories"), _("Tagged by the model"), _("Untagged")],
                *(
                    [*map(str, one.period), one.stories, one.by_model, one.untagged]
                    for one in (self.now, self.before)
                ),
            ],
            _("Over time"): [
                [*days, *(row.name for row in charted)],
                *(
                    [*map(str, part), *(counts[row.label_id] for row in charted)]
                    for part, counts in over_time.items()
                ),
            ],
            _("Rising"): [
                [_("Words"), _("Stories")],
                *([" ".join(one.words), one.documents(self.field).count()] for one in self.rising),
            ],
        }
        for by in columns_in_use(self.field, self.period):
            title = {"source": _("Source"), "author": _("Author")}[by]
            sheets[title] = [
                [title, _("Stories"), _("Period before"), *(row.name for row in charted)],
                *(
                    [*one[:3], *(one.labels[row.label_id] for row in charted)]
                    for one in self.tally.contributors(self.period, by, None)
                ),
            ]
        write_workbook(path, sheets)
