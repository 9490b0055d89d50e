"""A version's answers for the documents that it learnt from, each by a fold that did not see it.

The version itself would repeat nearly every tag, right or wrong, with great confidence.
"""

import json
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from django.core.files.storage import default_storage

from classifier.ml.answers import Answers
from classifier.ml.arrays import Array
from classifier.models import Document, Version

# As in `Prediction`: label ids, likeliest first; the confidence; whether it is doubted; chances.
StoredAnswer = tuple[list[Any], float, bool, list[float] | None]

log = logging.getLogger(__name__)


class Unseen(NamedTuple):
    """In the order of the version's `Learnt`, and kept in the same file."""

    label_ids: Array  # every document's, end to end
    starts: Array  # [n + 1] into `label_ids`
    confidence: Array
    doubted: Array

    def answer(self, row: int) -> StoredAnswer:
        label_ids = self.label_ids[self.starts[row] : self.starts[row + 1]].tolist()
        return label_ids, float(self.confidence[row]), bool(self.doubted[row]), None


class UnseenKeywords(NamedTuple):
    """As `Unseen`. A keyword may have only a name, so each answer is a `StoredAnswer` in JSON."""

    answers: Array  # bytes, end to end
    starts: Array

    @classmethod
    def of(cls, answers: Sequence[StoredAnswer]) -> "UnseenKeywords":
        parts = [json.dumps(answer, ensure_ascii=False).encode() for answer in answers]
        return cls(np.frombuffer(b"".join(parts), np.uint8), np.cumsum([0, *map(len, parts)]))

    def answer(self, row: int) -> StoredAnswer:
        return tuple(json.loads(self.answers[self.starts[row] : self.starts[row + 1]].tobytes()))


def unseen_of(answers: Answers, label_ids: Sequence[int]) -> Unseen:
    rows, columns = answers.chosen.nonzero()
    order = np.lexsort((-answers.probabilities[rows, columns], rows))
    return Unseen(
        np.array(label_ids, np.int64)[columns[order]],
        np.searchsorted(rows, np.arange(len(answers) + 1)),
        answers.confidence,
        answers.doubts != "",
    )


def unseen_answers(version: Version, first: int, last: int) -> dict[tuple[int, int], StoredAnswer]:
    """For a range of ids, by id and digest, so that a document edited since has none."""
    kind = UnseenKeywords if version.field.takes_keywords else Unseen
    names = "ids", "digests", *kind._fields
    if version.uploaded or not (arrays := stored_arrays(version, names)):
        return {}
    ids, digests, unseen = arrays[0], arrays[1], kind(*arrays[2:])
    return {
        (int(ids[row]), int(digests[row])): unseen.answer(row)
        for row in np.flatnonzero((ids >= first) & (ids <= last)).tolist()
    }


class Learnt(NamedTuple):
    """The documents that a version learnt from. Its check model left out the `held` ones."""

    ids: Array
    digests: Array
    held: Array


def stored_arrays(version: Version, names: tuple[str, ...]) -> list[Array] | None:
    """From the file beside the version's model. None if that is lost or damaged."""
    if not version.training_set_file.name:
        return None
    try:
        with default_storage.open(version.training_set_file.name) as file, np.load(file) as saved:
            return [saved[name] for name in names]
    except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError) as error:
        log.warning("Cannot read %s: %s", version.training_set_file.name, error)
        return None


def learnt_by(version: Version) -> Learnt:
    """If the record is lost, every document that it could have learnt from."""
    if arrays := stored_arrays(version, Learnt._fields):
        return Learnt(*arrays)
    tagged = Document.objects.in_field(version.field).tagged_by_people()
    then = tagged.filter(created_at__lte=version.created_at, dataset__is_test=False)
    rows = list(then.values_list("pk", "digest")) if version.training_set_file.name else []
    ids, digests = np.array(rows, np.int64).reshape(-1, 2).T
    return Learnt(ids, digests, np.zeros(len(ids), bool))
