"""Everything that one job trains and scores on, and which side of the held-out share it is on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from classifier.jobs.runner import Progress
from classifier.ml.arrays import Array
from classifier.ml.evaluation import holdout
from classifier.ml.recipes.registry import LEARN_FROM_NAMES
from classifier.ml.text.near_duplicates import near_duplicate_groups
from classifier.models import Field, Label, Origin, Version
from classifier.models.documents import BLIND_SHARE
from classifier.predictions.out_of_fold import learnt_by
from classifier.tags.samples import scoring_documents, teaching_uploads, training_documents
from classifier.versions.training.examples import Examples, Untagged, read_examples, read_untagged

# How many characters of untagged text a model learns from. Work that nobody asked for takes few.
UNTAGGED, FEW_UNTAGGED = 30_000_000, 8_000_000
# An article this long is the same article under any title.
DISTINCT_LENGTH = 100


@dataclass(frozen=True)
class Split:
    share: float
    candidates: holdout.Candidates
    held: Array  # [n] bool
    # The documents are so alike that reprints had to be parted.
    parts_reprints: bool = False


@dataclass(frozen=True)
class ProjectData:
    field: Field
    labels: list[Label]
    tagged: Examples
    tests: Examples
    untagged: Untagged
    upload_ids: list[int]

    @cached_property
    def _groups(self) -> Array:
        return near_duplicate_groups([*self.tagged.texts, *self.untagged.texts])

    @cached_property
    def test_groups(self) -> Array:
        return near_duplicate_groups(self.tests.texts.tolist())

    @cached_property
    def groups(self) -> Array:
        """[len(tagged)] equal for reprints, and below len(tagged)."""
        return np.unique(self._groups[: len(self.tagged)], return_inverse=True)[1]

    def can_start_from_names(self, recipe: str) -> bool:
        has_both = len(self.labels) >= 2 and len(self.untagged.ids) > 0
        return has_both and recipe in LEARN_FROM_NAMES and not self.field.takes_keywords

    def untagged_apart_from(self, scored: Array) -> Array:
        """The rows of `untagged` that give away no scored document, nor one drawn to be blind."""
        groups, count = self._groups, len(self.tagged)
        apart = ~np.isin(groups[count:], groups[:count][scored])
        return np.flatnonzero(apart & (self.untagged.sample_keys >= BLIND_SHARE))

    def split(self, share: float) -> Split:
        before, old_share = self._last_sides()
        texts = holdout.Candidates(
            strata=holdout.strata_of(self.tagged.truth),
            groups=self.groups,
            sample_keys=self.tagged.sample_keys,
            sampled=self.tagged.of_origin(Origin.IMPORTED),
            forced=self.tagged.of_origin(Origin.BLIND),
        )
        too_alike = holdout.too_alike(texts, share)
        if too_alike:
            texts = texts._replace(groups=np.unique(self.tagged.digests, return_inverse=True)[1])
        held = holdout.hold_out(texts, share, before, share == old_share)
        return Split(share, texts, held, too_alike)

    def last_share(self) -> float:
        last = self._last_split()
        return (last and last.holdout) or self.field.holdout

    def _last_split(self) -> Version | None:
        return self.field.versions.usable().exclude(holdout=None).order_by("number").last()

    def _last_sides(self) -> tuple[Array, float | None]:
        before = np.full(len(self.tagged), holdout.NEW)
        last = self._last_split()
        if not last or not (learnt := learnt_by(last)).held.any():
            return before, None
        for side, rows in ((holdout.LEARNT, ~learnt.held), (holdout.HELD, learnt.held)):
            before[among(self.tagged, learnt.ids[rows], learnt.digests[rows])] = side
        return before, last.holdout


def among(examples: Examples, ids: Array, digests: Array) -> Array:
    """An edited document keeps its id, and one that is imported again keeps its digest."""
    return np.isin(examples.ids, ids) | np.isin(examples.digests, digests)


def read_project_data(
    field: Field, progress: Progress, untagged_characters: int = 0
) -> ProjectData:
    labels = [] if field.takes_keywords else list(Label.objects.active(field))
    upload_ids = teaching_uploads(field)
    tagged = read_examples(field, training_documents(field), labels, progress.part(0, 0.7))
    tests = read_examples(field, scoring_documents(field), labels, progress.part(0.7, 0.9))
    untagged = read_untagged(field, untagged_characters)
    if len(tests):
        tested = set(map(_article, tests.texts))
        tagged = tagged[np.array([_article(text) not in tested for text in tagged.texts], bool)]
        untagged = untagged[np.array([_article(t) not in tested for t in untagged.texts], bool)]
    # An upload may have been finished or undone during the reading.
    upload_ids = sorted({*upload_ids, *teaching_uploads(field)})
    return ProjectData(field, labels, tagged, tests, untagged, upload_ids)


def _article(model_input: str) -> int:
    """Equal for one text that two files have put into other columns."""
    text = model_input.partition("\n")[2]
    return hash(text if len(text) >= DISTINCT_LENGTH else model_input.strip())
