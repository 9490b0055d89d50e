"""A version's answers in today's labels: they follow renames and merges, and skip retired ones."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from django.db.models import QuerySet

from classifier.errors import UserError, gettext_noop
from classifier.models import Field, Label, Threshold, Version
from classifier.models.cached_sql import cached_object, cached_rows
from classifier.predictions.loaded_models import load_keyword_model, load_model
from classifier.projects.keywords import guess_missing_kinds, keywords_named
from classifier.projects.label_lookup import labels_by_name

if TYPE_CHECKING:
    from classifier.ml import TextClassifier
    from classifier.ml.answers import Answers
    from classifier.ml.keywords.answers import KeywordAnswers
    from classifier.ml.keywords.model import Keyword, KeywordModel
    from classifier.predictions.out_of_fold import StoredAnswer


T = TypeVar("T")
# In the order of the table.
LABEL_COLUMNS = ("id", "field_id", "name", "code", "retired", "merged_into_id")


def get_version(field: Field, number: int | None = None) -> Version:
    """The numbered version, or the live one."""
    if number is None:
        if version := _version(field.live_id or 0):
            return version
        raise UserError(gettext_noop("This project has no live version yet. Train one first."))
    version = field.versions.filter(number=number).first()
    if not version:
        raise UserError(gettext_noop("This project has no version %(number)s."), number=number)
    if not version.file:
        template = gettext_noop("Version %(number)s was pruned, and only its report is left.")
        raise UserError(template, number=number)
    return version


@dataclass(frozen=True)
class Answerer:
    """A loaded version. `labels` names the columns of its answers."""

    version: Version
    model: TextClassifier
    labels: list[Label]
    # For each of the model's classes, its column, or -1 if its label is retired.
    targets: list[int]
    threshold: float | None

    def answer(self, texts: Sequence[str]) -> Answers:
        return self.model.answer(texts, self.targets)

    def chosen_labels(self, answers: Answers) -> list[list[Label]]:
        """Each text's labels, likeliest first."""
        return _chosen(answers, self.labels)

    def sure(self, answers: Answers) -> list[bool]:
        if self.threshold is None:
            return [False] * len(answers)
        return ((answers.confidence.astype(float) >= self.threshold) & answers.may_be_sure).tolist()

    def stored_answers(self, texts: Sequence[str]) -> list[StoredAnswer]:
        answers = self.answer(texts)
        columns = self.chosen_labels(answers), answers.confidence.tolist(), answers.doubts
        return [
            ([label.pk for label in labels], confidence, bool(doubt), None)
            for labels, confidence, doubt in zip(*columns, strict=True)
        ]

    def results(self, answers: Answers) -> list[dict[str, Any]]:
        """The answers as the command and the API give them."""
        names = _chosen(answers, [label.name for label in self.labels])
        parts = names, answers.confidence.tolist(), self.sure(answers), answers.doubts.tolist()
        return [
            {"labels": labels, "confidence": confidence, "sure": sure, "doubt": doubt or None}
            for labels, confidence, sure, doubt in zip(*parts, strict=True)
        ]

    def class_of(self, label: Label) -> Any:
        """The model's own name for a label, to explain it with."""
        return self.model.classes_[self.targets.index(self.labels.index(label))]


class Chance(NamedTuple):
    label: Label
    probability: float
    chosen: bool


@dataclass(frozen=True, kw_only=True)
class KeywordAnswerer(Answerer):
    """Each keyword is sure or not. It has no fixed `labels`: a new one is not saved."""

    field: Field

    def answer(self, texts: Sequence[str], runners_up: int = 0) -> KeywordAnswers:
        found = cast("KeywordModel", self.model).answer(texts, runners_up)
        return in_labels(self.field, texts, found)

    def clears(self, probability: float) -> bool:
        return self.threshold is not None and probability >= self.threshold

    def sure(self, answers: Answers) -> list[bool]:
        """Whether it has keywords, and all of them are sure."""
        return [
            self.clears(min((one.probability for one in each if one.chosen), default=0))
            for each in cast("KeywordAnswers", answers).chances
        ]

    def stored_answers(self, texts: Sequence[str]) -> list[StoredAnswer]:
        found = cast("KeywordModel", self.model).answer(texts)
        return stored_keywords(self.field, texts, found)[0]

    def chances(self, answers: Answers) -> Sequence[list[Chance]]:
        """Each label has its kind, if need be a guess."""
        own = cast("KeywordAnswers", answers)
        guess_missing_kinds([[one.label for one in each] for each in own.chances], own.texts)
        return own.chances

    def chosen_labels(self, answers: Answers) -> list[list[Label]]:
        chances = cast("KeywordAnswers", answers).chances
        return [[one.label for one in each if one.chosen] for each in chances]

    def results(self, answers: Answers) -> list[dict[str, Any]]:
        results = super().results(answers)
        for result, each in zip(results, self.chances(answers), strict=True):
            result["keywords"] = [
                {
                    "name": label.name,
                    "kind": label.keyword_kind,
                    "probability": probability,
                    "sure": self.clears(probability),
                }
                for label, probability, chosen in each
                if chosen
            ]
            result["labels"] = [keyword["name"] for keyword in result["keywords"]]
        return results


def in_labels(field: Field, texts: Sequence[str], found: list[list[Keyword]]) -> KeywordAnswers:
    from classifier.ml.keywords.answers import KeywordAnswers

    labels = labels_by_name(field, (one.name for each in found for one in each))
    chances = []
    for each in found:
        distinct: dict[str, Chance] = {}
        for name, probability, chosen in each:
            if not (label := labels[name]).retired and label.key not in distinct:
                distinct[label.key] = Chance(label, probability, chosen)
        chances.append(list(distinct.values()))
    return KeywordAnswers.of(texts, found, chances)


def stored_keywords(
    field: Field, texts: Sequence[str], found: Sequence[list[Keyword]]
) -> tuple[list[StoredAnswer], list[dict[int | str, float]]]:
    """And each text's chances, with its runners-up. One that is no label yet goes by its name."""
    from classifier.ml.confidence.thresholds import sure_enough
    from classifier.ml.keywords.model import confidence_of

    named = keywords_named(field, (one.name for each in found for one in each))
    keys = {name: keyword.pk or keyword.name for name, keyword in named.items()}
    stored: list[StoredAnswer] = []
    offered = []
    for text, each in zip(texts, found, strict=True):
        chances, given = dict[int | str, float](), []
        for name, probability, chosen in each:
            if (key := keys.get(name)) and key not in chances:
                chances[key] = probability
                if chosen:
                    given.append(key)
        sure = sure_enough(map(chances.__getitem__, given))
        stored.append((given, confidence_of(each), not text.strip(), sure))
        offered.append(chances)
    return stored, offered


def answerer(field: Field, version: Version | None = None) -> Answerer:
    version = version or get_version(field)
    threshold = next((confidence for (confidence,) in _threshold_row(version.pk)), None)
    if field.takes_keywords:
        model: Any = load_keyword_model(version.file.name or "")
        return KeywordAnswerer(version, model, [], [], threshold, field=field)
    labels, targets = _columns(tuple(version.label_ids), tuple(_label_rows(field.pk)))
    if not labels:
        raise UserError(
            gettext_noop("Every label of version %(number)s is retired. Train a new version."),
            number=version.number,
        )
    return Answerer(version, load_model(version.file.name or ""), labels, targets, threshold)


def answerers_beside(field: Field) -> dict[str, Answerer]:
    """By name, the project's other fields that can answer."""
    found = {}
    for other in field.project.all_fields:
        if other != field and other.live_id:
            with suppress(UserError):
                found[other.name] = answerer(other)
    return found


def cutting_once(field: Field) -> AbstractContextManager[None]:
    """In this block, the project's fields share the features of the texts that they answer."""
    from classifier.ml import sharing_features

    return sharing_features() if len(field.project.all_fields) > 1 else nullcontext()


def answer_in_all_fields(
    field: Field, model: Answerer, texts: Sequence[str]
) -> tuple[Answers, list[dict[str, Any]]]:
    """`model` answers for `field`. Each result's `fields` has every field that can answer."""
    with cutting_once(field):
        answers = model.answer(texts)
        results = model.results(answers)
        beside = answerers_beside(field)
        others = {name: one.results(one.answer(texts)) for name, one in beside.items()}
    for row, result in enumerate(results):
        result["fields"] = {field.name: result.copy()}
        for name, theirs in others.items():
            result["fields"][name] = theirs[row]
    return answers, results


def _chosen(answers: Answers, of_columns: Sequence[T]) -> list[list[T]]:
    rows, columns = divmod(answers.chosen.ravel().nonzero()[0], answers.chosen.shape[1] or 1)
    if len(rows) == len(answers) and (rows[1:] > rows[:-1]).all():
        return [[of_columns[column]] for column in columns.tolist()]
    order = (-answers.probabilities[rows, columns]).argsort(kind="stable")
    chosen: list[list[T]] = [[] for _ in range(len(answers.chosen))]
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        chosen[row].append(of_columns[column])
    return chosen


@lru_cache(maxsize=128)
def _columns(label_ids: tuple[int, ...], rows: tuple[Any, ...]) -> tuple[list[Label], list[int]]:
    """The rows are part of the key, so any change of a label is followed at once."""
    stored = {row[0]: Label.from_db("default", LABEL_COLUMNS, row) for row in rows}
    of_classes = [stored[stored[pk].merged_into_id or pk] for pk in label_ids]
    labels = [label for label in dict.fromkeys(of_classes) if not label.retired]
    columns = {label: column for column, label in enumerate(labels)}
    return labels, [columns.get(label, -1) for label in of_classes]


@cached_object
def _version(pk: int) -> QuerySet[Version]:
    return Version.objects.filter(pk=pk).only("field", "number", "recipe", "file", "label_ids")


@cached_rows
def _label_rows(field_id: int) -> QuerySet[Any]:
    return Label.objects.filter(field=field_id).values_list(*LABEL_COLUMNS)


@cached_rows
def _threshold_row(version_id: int) -> QuerySet[Any]:
    return Threshold.objects.filter(version=version_id).values_list("confidence")
