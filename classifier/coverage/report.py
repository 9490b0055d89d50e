"""A field's coverage of a period, for the page, the workbook, the command and the API."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from classifier.bulk import batches
from classifier.coverage.counts import Contributor, Pairs, Stories, contributors
from classifier.coverage.estimates import Estimate, estimate
from classifier.coverage.periods import Period
from classifier.coverage.rising import Story, rising_stories
from classifier.files.writers.excel_parts import Share
from classifier.files.writers.tables import write_workbook
from classifier.models import Field, Label
from classifier.models.documents import AUTOMATIC

# Standard deviations in a margin, for 95%.
DEVIATIONS = 1.96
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
    margin: float | None
    estimated_before: float | None
    margin_before: float | None
    # The label above it, whose figures include its own.
    parent: str


class Figures:
    """Those of one period."""

    def __init__(self, field: Field, period: Period, parts: list[Period]) -> None:
        self.period, self.all = period, Stories(field, period, parts)
        self.stories = len(self.all)
        self.untagged = int(self.all.of_origin("").sum())
        self.by_model = int(self.all.of_origin(*AUTOMATIC).sum())
        self.by_people = self.stories - self.untagged - self.by_model
        self.labels, self.model_labels = (
            self.all.tags.by_label(),
            self.all.automatic_tags.by_label(),
        )

    @cached_property
    def estimate(self) -> Estimate | None:
        return estimate(self.all)

    @cached_property
    def shares(self) -> dict[int, float] | None:
        """None if some stories have neither a person's tag nor an estimate."""
        if not self.stories or (self.by_people < self.stories and not self.estimate):
            return None
        counts = self._summed(self.estimate.counts if self.estimate else {})
        counts.update(self.labels - self.model_labels)
        return {pk: min(count / self.stories, 1) for pk, count in counts.items()}

    @cached_property
    def margins(self) -> dict[int, float]:
        """There are none while nothing is known of the model's mistakes."""
        variances = self.estimate.variances if self.estimate and self.estimate.corrected else {}
        return {
            pk: min(DEVIATIONS * variance**0.5, self.stories - self.by_people) / self.stories
            for pk, variance in self._summed(variances).items()
        }

    def _summed(self, values: dict[int, float]) -> Counter[int]:
        """Each label's own, and those of the labels under it."""
        sums: Any = Counter()
        for label_id, value in values.items():
            while label_id:
                sums[label_id] += value
                label_id = self.all.parents.get(label_id, 0)
        return Counter(sums)


class Coverage:
    def __init__(self, field: Field, period: Period, *, over_time: bool = True) -> None:
        self.field, self.period = field, period
        self.now = Figures(field, period, period.parts() if over_time else [period])
        self.before = Figures(field, period.before, [period.before])

    def rows(self, most: int | None = None, *, shares_before: bool = True) -> list[Row]:
        """The largest first."""
        now, before = self.now, self.before
        shares = now.shares if now.estimate else None
        earlier = before.shares if now.estimate and shares_before else None
        expected = {pk for pk, share in (shares or {}).items() if share * now.stories >= 0.5}
        ids = sorted(
            {*now.labels, *before.labels, *expected},
            key=lambda pk: (-(shares or {}).get(pk, 0), -now.labels[pk], -before.labels[pk], pk),
        )[:most]
        listed = Label.objects.listed(self.field).values_list("pk", "name")
        parents = now.all.parents
        named = batches({*ids, *parents.values()})
        names = {pk: name for some in named for pk, name in listed.filter(pk__among=some)}
        return [
            Row(
                pk,
                names[pk],
                now.labels[pk],
                before.labels[pk],
                now.model_labels[pk],
                None if shares is None else shares.get(pk, 0),
                now.margins.get(pk),
                None if earlier is None else earlier.get(pk, 0),
                None if earlier is None else before.margins.get(pk),
                names.get(parents.get(pk, 0), ""),
            )
            for pk in ids
            if pk in names
        ]

    @property
    def goes_by_answers(self) -> bool:
        """Tags say little of a period that mostly has none."""
        return bool(self.now.estimate) and self.now.untagged > self.now.stories / 2

    def contributors(self, by: str, most: int | None = None) -> list[Contributor]:
        return contributors(self.now.all, self.before.all, by, most)

    @cached_property
    def rising(self) -> list[Story]:
        return rising_stories(self.now.all, self.before.all)

    def as_json(self) -> dict[str, Any]:
        rows = self.rows(shares_before=False)
        return {
            "labels": {row.name: row.stories for row in rows if row.stories},
            "rising": [
                {"words": story.words, "documents": self.now.all.matching(story.filter.q)}
                for story in self.rising
            ],
            "from": str(self.period.first),
            "to": str(self.period.last),
            "stories": self.now.stories,
            "by_model": self.now.by_model,
            "untagged": self.now.untagged,
            "before": {row.name: row.before for row in rows if row.before},
            "estimated_shares": {r.name: round(r.estimated, 4) for r in rows if r.estimated},
            "margins": {r.name: round(r.margin, 4) for r in rows if r.estimated and r.margin},
            "checks": self.now.estimate.checks if self.now.estimate else 0,
        }

    def write(self, path: Path) -> None:
        stories, rows = self.now.all, self.rows()
        charted, days = rows[:MOST_COLUMNS], [_("First day"), _("Last day")]

        def over_time(pairs: Pairs) -> list[list[Any]]:
            return [
                [*days, *(row.name for row in charted)],
                *(
                    [*part, *(counts[row.label_id] for row in charted)]
                    for part, counts in stories.over_time(pairs).items()
                ),
            ]

        sheets: dict[str, list[Any]] = {
            _("Labels"): [
                [
                    *(_("Label"), _("Stories"), _("Period before"), _("Tagged by the model")),
                    *(_("Estimated share"), _("Margin"), _("Estimated share before")),
                    *(_("Margin before"), _("Parent label")),
                ],
                *([*row[1:5], *map(_share, row[5:9]), row.parent] for row in rows),
            ],
            _("Periods"): [
                [*days, _("Stories"), _("Tagged by the model"), _("Untagged")],
                *(
                    [*one.period, one.stories, one.by_model, one.untagged]
                    for one in (self.now, self.before)
                ),
            ],
            _("Over time"): over_time(stories.tags),
            _("Rising"): [
                [_("Words"), _("Stories")],
                *(
                    [" ".join(one.words), len(stories.matching(one.filter.q))]
                    for one in self.rising
                ),
            ],
        }
        if self.goes_by_answers:
            sheets[_("The model’s answers over time")] = over_time(stories.answers)
        for by in stories.columns_in_use():
            title = {"source": _("Source"), "author": _("Author")}[by]
            sheets[title] = [
                [title, _("Stories"), _("Period before"), *(row.name for row in charted)],
                *(
                    [*one[:3], *(one.labels[row.label_id] for row in charted)]
                    for one in self.contributors(by)
                ),
            ]
        write_workbook(path, sheets)


def _share(share: float | None) -> Share | None:
    return None if share is None else Share(round(share, 4))
