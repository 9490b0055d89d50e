"""`TextClassifier`, the library's way in: it fits a recipe, calibrates it and answers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from classifier.errors import UserError, gettext_noop
from classifier.ml import inputs, model_file
from classifier.ml.answers import Answers
from classifier.ml.arrays import Array
from classifier.ml.confidence.calibration import Calibration
from classifier.ml.confidence.decisions import decide
from classifier.ml.confidence.out_of_distribution import Familiarity
from classifier.ml.confidence.set_calibration import SetCalibration
from classifier.ml.estimator import Estimator
from classifier.ml.hierarchy import NO_PARENT, Hierarchy, ancestors_of
from classifier.ml.model_file import PathOrFile, prefixed, require
from classifier.ml.protocol import (
    LabelHint,
    LabelHints,
    Passage,
    Progress,
    RawScores,
    Recipe,
    Settings,
    TrainingSet,
)
from classifier.ml.recipes.registry import LEARN_FROM_NAMES, make_recipe
from classifier.ml.text.words import Splitter

if TYPE_CHECKING:
    from classifier.ml.recipes.bayes import WordBayes
    from classifier.ml.recipes.semantic import Trial

_SCORES_AT_ONCE = 200_000  # texts × labels, so that the working arrays stay in the cache


@dataclass(frozen=True)
class _Fit:
    """All that fitting made. It is replaced whole, so a cancelled fit changes nothing."""

    name: str
    settings: Settings
    recipe: Recipe
    calibration: Calibration | SetCalibration
    familiarity: Familiarity
    hierarchy: Hierarchy
    indicators: bool  # whether the labels came as an indicator matrix

    def answer(
        self,
        texts: list[str],
        raw: RawScores,
        targets: Sequence[int] | None = None,
        broaden: bool = False,
    ) -> Answers:
        hierarchy, size = self.hierarchy if broaden else None, self._batch_size

        def answer(start: int) -> Answers:
            part = RawScores(*(field[start : start + size] for field in raw))
            doubts = self.familiarity.doubts(texts[start : start + size], part)
            return decide(part, doubts, self.calibration, targets, hierarchy)

        first = answer(0)
        if len(texts) <= size:
            return first
        whole = [np.empty((len(texts), *a.shape[1:]), a.dtype) for a in vars(first).values()]
        for start in range(0, len(texts), size):
            for field, part in zip(
                whole, vars(answer(start) if start else first).values(), strict=True
            ):
                field[start : start + size] = part
        return Answers(*whole)

    @property
    def _batch_size(self) -> int:
        return 1 + _SCORES_AT_ONCE // len(self.hierarchy.parents)


class TextClassifier(Estimator):
    """Learns labels from texts, and answers with calibrated probabilities.

    `top_words` and `k` are for the Bayes recipes. `stop_words` and `muted_words` are ignored
    in every text, and `dictionary` holds lines of a jieba user dictionary.
    """

    classes_: Array
    multi_label_: bool
    parents_: dict[Any, Any]
    held_out_: tuple[Array, Answers]  # the rows that `fit` cross-validated; not saved
    _fit: _Fit | None = None

    def fit(
        self,
        X: Iterable[str],
        y: Iterable[Any],
        untagged: Iterable[str] | None = None,
        label_hints: LabelHints | None = None,
        *,
        parents: Mapping[Any, Any] | None = None,
        groups: Iterable[int] | None = None,
        progress: Progress | None = None,
        multi_label: bool = False,
    ) -> Self:
        """`y` has a label for each text of `X`, or a list of labels, or is an indicator matrix.

        With `auto`, a label in `label_hints` needs no tag, and `X` and `y` may be empty.
        Then only `multi_label` can say that a text may have several labels, or none.
        `parents` maps a label to the one above it, which needs no tag of its own.
        Texts that share a number in `groups` stay in one fold. `progress(share)` is called
        between steps, and may raise to cancel.
        """
        settings = self._checked_settings()
        recipe = make_recipe(self.recipe, settings)
        texts, matrix = inputs.text_list(X), inputs.indicator_matrix(y)
        labels, several = inputs.label_sets(y, len(texts))
        if multi_label and not several:
            labels, several = [[label] for label in labels], True
        listed = list(_as_dict(label_hints)) if self.recipe in LEARN_FROM_NAMES else []
        columns = [] if matrix is None else range(matrix.shape[1])
        classes = inputs.distinct_labels(labels, several, [*columns, *listed])
        parents = {} if parents is None else dict(parents)
        if matrix is None:
            classes = inputs.distinct_labels(classes, False, ancestors_of(classes, parents))
        hierarchy = Hierarchy.of(classes, parents)
        truth = inputs.truth_table(labels, several, classes)
        folds = inputs.assign_folds(truth, groups, settings.seed)
        untagged = [] if untagged is None else inputs.text_list(untagged)
        if not texts and not any(text.strip() for text in untagged):
            raise UserError(gettext_noop("There are no texts to learn from, tagged or untagged."))
        training_set = _training_set(
            texts, truth, several, folds, classes, label_hints, untagged, progress, hierarchy
        )
        training_set.progress(0.0)
        rows, raw = recipe.fit(training_set)
        may_have_none = training_set.often_has_none or not truth.any(1).all()
        calibration = (
            SetCalibration.learn(raw, truth[rows], may_have_none)
            if several
            else Calibration.learn(raw, truth[rows])
        )
        familiarity = Familiarity.learn(texts or untagged, raw)
        training_set.progress(1.0)
        fit = _Fit(
            self.recipe, settings, recipe, calibration, familiarity, hierarchy, matrix is not None
        )
        self.held_out_ = rows, fit.answer([texts[row] for row in rows.tolist()], raw)
        hierarchy = hierarchy.calibrated(self.held_out_[1].probabilities, truth[rows])
        return self._adopt(classes, replace(fit, hierarchy=hierarchy))

    def answer(
        self, texts: Iterable[str], targets: Sequence[int] | None = None, *, broaden: bool = True
    ) -> Answers:
        """`targets` gives, for each class, the column that it counts for, or -1 to drop it.

        Without `broaden`, the likeliest child is given even if it is not clear.
        """
        texts = inputs.text_list(texts)
        return self._fitted.answer(texts, self._fitted.recipe.read(texts), targets, broaden)

    def predict(self, X: Iterable[str]) -> Any:
        """Labels in the form that `fit` was given. In a list of labels, the likeliest is first."""
        if not self._fitted.calibration.multi_label and not self._fitted.hierarchy.depth:
            return self.classes_[self._scores(X).argmax(1)]
        answers = self.answer(X)
        if not self.multi_label_:  # an empty text has none chosen, and gets the likeliest
            return self.classes_[(answers.probabilities + answers.chosen).argmax(1)]
        if self._fitted.indicators:
            return answers.chosen.astype(int)
        rows, columns = np.nonzero(answers.chosen)
        order = np.argsort(-answers.probabilities[rows, columns], kind="stable")
        predicted: list[list[Any]] = [[] for _ in range(len(answers))]
        labels = self.classes_[columns[order]].tolist()
        for row, label in zip(rows[order].tolist(), labels, strict=True):
            predicted[row].append(label)
        return predicted

    def predict_proba(self, X: Iterable[str]) -> Array:
        """[n, K], in the order of `classes_`."""
        return self.answer(X, broaden=False).probabilities

    def decision_function(self, X: Iterable[str]) -> Array:
        """[n, K] scores before calibration. For one of two labels, [n]: the second's lead."""
        scores = self._scores(X)
        is_binary = len(self.classes_) == 2 and not self.multi_label_
        return scores[:, 1] - scores[:, 0] if is_binary else scores

    def score(
        self, X: Iterable[str], y: Iterable[Any], sample_weight: Iterable[float] | None = None
    ) -> float:
        """The share of texts whose label, or whole set of labels, is predicted."""
        predicted = self.predict(X)
        wanted, given = (_as_sets(labels, len(predicted)) for labels in (y, predicted))
        weights = (
            np.ones(len(given)) if sample_weight is None else np.fromiter(sample_weight, float)
        )
        if len(weights) != len(given):
            raise UserError(gettext_noop("Give one weight for each text."))
        is_right = [a == b for a, b in zip(wanted, given, strict=True)]
        return float(weights[is_right].sum() / weights.sum())

    def out_of_fold(
        self,
        texts: Iterable[str],
        labels: Iterable[Any],
        groups: Iterable[int] | None = None,
        progress: Progress | None = None,
        *,
        untagged: Iterable[str] | None = None,
        label_hints: LabelHints | None = None,
    ) -> Answers:
        """Answer each text by a fit, with this model's settings, on the other folds.

        Give the `untagged` and `label_hints` that it was fitted with, or the folds are weaker.
        """
        fit, texts, classes = self._fitted, inputs.text_list(texts), self.classes_.tolist()
        if not texts:
            return self.answer(texts)
        truth = inputs.truth_table(*inputs.label_sets(labels, len(texts)), classes)
        folds = inputs.assign_folds(truth, groups, fit.settings.seed)
        untagged = [] if untagged is None else inputs.text_list(untagged)
        training_set = _training_set(
            texts,
            truth,
            self.multi_label_,
            folds,
            classes,
            label_hints,
            untagged,
            progress,
            fit.hierarchy,
        )
        return fit.answer(texts, fit.recipe.out_of_fold(training_set))

    def explain(self, text: str, label: Any = None) -> list[Passage]:
        """The words that spoke for and against a label (by default the top one), in order.

        A parent is explained by the member of its family that is likeliest.
        """
        fit, (text,), classes = self._fitted, inputs.text_list([text]), self.classes_.tolist()
        if label is not None and label not in classes:
            raise UserError(gettext_noop("The model has no label “%(label)s”."), label=label)
        among = (
            np.arange(len(classes)) if label is None else fit.hierarchy.family(classes.index(label))
        )
        best = self.predict_proba([text])[0, among].argmax() if len(among) > 1 else 0
        return fit.recipe.explain(text, int(among[best]))

    def word_weights(self, words: Iterable[str]) -> Array:
        """[len(words), K]: how much each word speaks for each label."""
        return self._fitted.recipe.word_weights(inputs.text_list(words))

    @property
    def splitter(self) -> Splitter | None:
        """What the recipe splits texts with, if it does. It can be asked before fitting."""
        if self._fit is None:
            return make_recipe(self.recipe, self._checked_settings()).splitter
        return self._fit.recipe.splitter

    @property
    def bayes(self) -> "WordBayes | None":
        """The fitted recipe, if it is one of the two whose working can be shown."""
        return cast("WordBayes", self._fit.recipe) if self._fit and self.splitter else None

    @property
    def language_model_trial(self) -> "Trial | None":
        """What the language model did for the held-out texts, if the recipe is `semantic`."""
        return getattr(self._fitted.recipe, "trial", None)

    def save(self, target: PathOrFile) -> None:
        fit = self._fitted
        header = {
            "recipe": fit.name,
            "settings": asdict(fit.settings),
            "labels": self.classes_.tolist(),
            "multi_label": self.multi_label_,
            "indicators": fit.indicators,
        }
        arrays = {
            **prefixed("recipe", fit.recipe.to_arrays()),
            **prefixed("calibration", fit.calibration.to_arrays()),
            **prefixed("familiarity", fit.familiarity.to_arrays()),
            **fit.hierarchy.to_arrays(),
        }
        model_file.write_model(target, header, arrays)

    @classmethod
    def load(cls, source: PathOrFile) -> Self:
        """Raises `UserError` for a damaged or foreign file."""
        header, parts = model_file.read_model(source)
        try:
            model = cls(header["recipe"], **header["settings"])
            settings = model._checked_settings()
            classes, several = header["labels"], header["multi_label"]
            require(classes == inputs.distinct_labels(classes, False) and type(several) is bool)
            recipe = make_recipe(model.recipe, settings)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise model_file.damaged() from error
        recipe.restore(parts.under("recipe"), len(classes))
        kind = SetCalibration if several else Calibration
        calibration = kind.restore(parts.under("calibration"), len(classes))
        familiarity = Familiarity.restore(parts.under("familiarity"))
        indicators = header.get("indicators") is True
        hierarchy = Hierarchy.restore(parts, len(classes))
        fit = _Fit(model.recipe, settings, recipe, calibration, familiarity, hierarchy, indicators)
        return model._adopt(classes, fit)

    def _scores(self, texts: Iterable[str]) -> Array:
        return self._fitted.recipe.read(inputs.text_list(texts)).scores

    def _adopt(self, classes: list[Any], fit: _Fit) -> Self:
        self.classes_ = np.array(classes, object if isinstance(classes[0], str) else None)
        self.multi_label_ = fit.calibration.multi_label
        above = zip(classes, fit.hierarchy.parents.tolist(), strict=True)
        self.parents_ = {label: classes[column] for label, column in above if column != NO_PARENT}
        self._fit = fit
        return self

    @property
    def _fitted(self) -> _Fit:
        if self._fit is None:
            raise UserError(gettext_noop("The model has not been fitted yet. Call fit first."))
        return self._fit


def _as_sets(labels: Iterable[Any], count: int) -> list[set[Any]]:
    listed, several = inputs.label_sets(labels, count)
    return [set(item) if several else {item} for item in listed]


def _training_set(
    texts: list[str],
    truth: Array,
    several: bool,
    folds: Array,
    classes: list[Any],
    label_hints: LabelHints | None,
    untagged: list[str],
    progress: Progress | None,
    hierarchy: Hierarchy,
) -> TrainingSet:
    # A parent whose children have all its tags is taught by them. Its name would only rival them.
    is_taught = np.asarray(truth.any(0))
    silent = {classes[i] for i in np.flatnonzero(hierarchy.above(is_taught) & ~is_taught)}
    given = {label: hint for label, hint in _as_dict(label_hints).items() if label not in silent}
    hints = inputs.text_list(given.get(label, LabelHint()).text for label in classes)
    topic_words = {
        column: None if (words := given[label].topic_words) is None else inputs.text_list(words)
        for column, label in enumerate(classes)
        if label in given
    }
    return TrainingSet(
        texts=texts,
        truth=truth,
        multi_label=several,
        folds=folds,
        names=[
            label if isinstance(label, str) and label not in silent else "" for label in classes
        ],
        hints=[hint.strip() for hint in hints],
        untagged=untagged,
        progress=progress or _ignore,
        topic_words=topic_words,
    )


def _as_dict(label_hints: LabelHints | None) -> dict[Any, LabelHint]:
    given = {} if label_hints is None else dict(label_hints)  # a Series is neither true nor false
    return {
        k: hint if isinstance(hint, LabelHint) else LabelHint(hint) for k, hint in given.items()
    }


def _ignore(share: float) -> None:
    pass
