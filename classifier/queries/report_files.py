"""Reading back the arrays that were stored beside a version or a report."""

import json
from typing import Any, NamedTuple

import numpy as np
from django.core.files.storage import default_storage

from classifier.ml.outcomes import Array, Outcomes
from classifier.models import Version


class Learnt(NamedTuple):
    """The documents that a version learnt from. Its check model left out the `held` ones."""

    ids: Array
    digests: Array
    held: Array


def learnt_by(version: Version) -> Learnt:
    if not version.lesson_file.name:
        return Learnt(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, bool))
    with default_storage.open(version.lesson_file.name) as file, np.load(file) as saved:
        return Learnt(*(saved[name] for name in Learnt._fields))


def read_outcomes(name: str | None) -> Outcomes:
    with default_storage.open(name or "") as file:
        return Outcomes.load(file)


def read_rows(name: str) -> list[Any]:
    """One part of a batch evaluation: each row's number, title, text, labels, source and month."""
    with default_storage.open(name) as file:
        return json.load(file)
