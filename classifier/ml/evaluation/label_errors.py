"""The tags most likely wrong, from out-of-fold answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from classifier.ml import inputs
from classifier.ml.answers import EMPTY, Answers
from classifier.ml.arrays import Array
from classifier.ml.evaluation.label_noise import estimate_noise
from classifier.ml.model import TextClassifier
from classifier.ml.protocol import LabelHints, Progress

# Below this share of slips they hardly mislead the folds, and a second look is not worth its time.
_NOISY = 0.04
_FEWEST_TEXTS = 300
_LEFT_OUT_FROM = np.log(1 / 3)  # log odds: a chance of one in four


class Ranking(NamedTuple):
    """m of the texts, the likeliest to be wrongly tagged first."""

    rows: Array  # [m]
    suggested: Array  # [m, K] bool: the likeliest labels other than those it has
    disputed: Array  # [m] bool: the model would have tagged it otherwise


@dataclass(frozen=True)
class Tagged:
    """What a model was fitted on."""

    texts: Sequence[str]
    labels: Sequence[Any]
    groups: Array
    untagged: Sequence[str] = ()
    hints: LabelHints | None = None

    def truth(self, model: TextClassifier) -> Array:
        label_sets = inputs.label_sets(self.labels, len(self.texts))
        return inputs.truth_table(*label_sets, model.classes_.tolist())

    def out_of_fold(self, model: TextClassifier, progress: Progress) -> Answers:
        """A fit on few texts has cross-validated them all already."""
        rows, answers = model.held_out_
        if len(rows) == len(self.texts):
            return answers
        return model.out_of_fold(
            self.texts,
            self.labels,
            self.groups,
            progress,
            untagged=self.untagged,
            label_hints=self.hints,
        )

    def fit(
        self, model: TextClassifier, progress: Progress, parents: Mapping[Any, Any] | None = None
    ) -> TextClassifier:
        return model.fit(
            self.texts,
            self.labels,
            self.untagged,
            self.hints,
            parents=parents,
            groups=self.groups,
            progress=progress,
        )

    def part(self, rows: Array) -> "Tagged":
        texts, labels = ([items[row] for row in rows] for items in (self.texts, self.labels))
        return replace(self, texts=texts, labels=labels, groups=self.groups[rows])


def find_suspects(
    model: TextClassifier, tagged: Tagged, answers: Answers, most: int, progress: Progress
) -> Ranking:
    """`answers` are the model's out-of-fold ones."""
    truth = tagged.truth(model)
    if model.multi_label_:
        belief = np.where(truth, answers.probabilities, 1 - answers.probabilities).prod(1)
        return _ranking(-belief, answers, truth, most, several=True)
    given = truth.argmax(1)
    noise = estimate_noise(answers.probabilities, given)
    # Where the untagged texts are the greater part of the training set, a slip weighs little.
    if noise.share >= _NOISY and len(given) >= max(_FEWEST_TEXTS, len(tagged.untagged)):
        answers = _second_look(model, tagged, _trusted(noise.log_odds, given), progress)
        noise = estimate_noise(answers.probabilities, given)
    return _ranking(noise.log_odds, answers, truth, most, several=False)


def _trusted(log_odds: Array, given: Array) -> Array:
    """[n] bool. Each label keeps its best text, so that the columns stay the same."""
    trusted, order = log_odds < _LEFT_OUT_FROM, np.argsort(log_odds)
    trusted[order[np.unique(given[order], return_index=True)[1]]] = True
    return trusted


def _second_look(
    model: TextClassifier, tagged: Tagged, trusted: Array, progress: Progress
) -> Answers:
    """Answers by fits that have learnt neither from the text nor from any doubtful tag."""
    kept, left_out = np.flatnonzero(trusted), np.flatnonzero(~trusted)
    clean = tagged.part(kept)
    fresh = clean.fit(
        TextClassifier(**model.get_params()), lambda share: progress(share / 2), model.parents_
    )
    parts = (
        clean.out_of_fold(fresh, lambda share: progress(0.5 + share / 2)),
        fresh.answer(tagged.part(left_out).texts, broaden=False),
    )
    order = np.argsort(np.concatenate([kept, left_out]))
    return Answers(
        *(
            np.concatenate([getattr(p, field.name) for p in parts])[order]
            for field in fields(Answers)
        )
    )


def _ranking(suspicion: Array, answers: Answers, truth: Array, most: int, several: bool) -> Ranking:
    rows = np.argsort(-suspicion, kind="stable")
    rows = rows[answers.doubts[rows] != EMPTY][:most]
    probabilities, chosen, truth = answers.probabilities[rows], answers.chosen[rows], truth[rows]
    disputed = (chosen != truth).any(1)
    runner_up = np.where(truth, -1, probabilities).argmax(1)[:, None] == np.arange(truth.shape[1])
    if several:
        runner_up |= truth
    return Ranking(rows, np.where(disputed[:, None], chosen, runner_up), disputed)
