"""Keyword models against people's keywords: a report, or a comparison of two."""

import logging
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from django.core.files.storage import default_storage

from classifier.bulk import batches
from classifier.errors import UserError
from classifier.jobs.runner import Progress
from classifier.ml.arrays import Array
from classifier.ml.evaluation.outcomes import Outcomes
from classifier.ml.keywords import scores
from classifier.ml.keywords.model import KeywordModel, confidence_of
from classifier.models import Evaluation, Field, Method, Tag
from classifier.projects.keywords import keywords_named
from classifier.versions.evaluation.new_reports import evaluation_of
from classifier.versions.keywords.vocabulary import word_lists
from classifier.versions.stored_files import NewFiles
from classifier.versions.training.examples import Examples

log = logging.getLogger(__name__)
ANSWERED_AT_ONCE = 2000


class Scored(NamedTuple):
    labels: list[dict[str, Any]]  # the columns, as a report keeps them
    sides: list[Outcomes]  # one for each model


def read_keyword_model(name: str) -> KeywordModel | None:
    try:
        with default_storage.open(name) as file:
            return KeywordModel.load(file)
    except (FileNotFoundError, UserError) as error:
        log.warning("Cannot read the model %s: %s", name, error)
        return None


def score_documents(
    field: Field, models: Sequence[KeywordModel], examples: Examples, progress: Progress
) -> Scored:
    wanted: dict[int, list[str]] = {pk: [] for pk in examples.ids.tolist()}
    for batch in batches(wanted):
        tags = Tag.objects.filter(field=field, document__among=batch).order_by("label")
        for pk, name in tags.values_list("document", "label__name"):
            wanted[pk].append(name)
    texts = examples.texts.tolist()
    return score(field, models, examples.ids, texts, list(wanted.values()), progress)


def score(
    field: Field,
    models: Sequence[KeywordModel],
    keys: Array,
    texts: Sequence[str],
    wanted: Sequence[Sequence[str]],
    progress: Progress,
) -> Scored:
    """Any of a keyword's names is right, in any case. One retired or muted is on neither side."""
    lists, confidence, count = list(wanted), list[float](), len(texts)
    for model in models:
        for batch in batches(texts, ANSWERED_AT_ONCE):
            progress((len(lists) - count) / (count * len(models)))
            answers = model.answer(batch)
            lists += [[keyword.name for keyword in found] for found in answers]
            confidence += map(confidence_of, answers)
    today = keywords_named(field, chain.from_iterable(lists))
    ids = {name: pk for pk, name in today.values()}
    named = (dict.fromkeys(today[name].name for name in each if name in today) for each in lists)
    names = word_lists(field).allowed(list(map(list, named)))
    truth, *said = batches(names, count)
    columns = scores.commonest(truth, *said)
    sides = zip(said, np.reshape(confidence, (-1, count)), strict=True)
    return Scored(
        [{"id": ids[name], "name": name} for name in columns],
        [scores.outcomes_of(keys, truth, *side, columns) for side in sides],
    )


def keyword_evaluation(
    files: NewFiles, method: Method, scored: Scored, stories: int, **facts: Any
) -> Evaluation:
    """Not saved yet. `facts` are kept in the report, to say how its figures were obtained."""
    (outcomes,) = scored.sides
    figures = scores.summary(outcomes, stories)
    shape = {"labels": scored.labels, "multi_label": True, "slices": {}, "reliability": []}
    figures |= facts | shape | {"keywords": True}
    evaluation = evaluation_of(files, method, outcomes, stories, figures)
    evaluation.diagnostics = {}
    return evaluation
