"""Reading back the arrays that were stored beside a version or a report."""

import json
import logging
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from django.core.files.storage import default_storage

from classifier.ml.outcomes import Array, Outcomes
from classifier.models import Document, Version

log = logging.getLogger(__name__)


class Learnt(NamedTuple):
    """The documents that a version learnt from. Its check model left out the `held` ones."""

    ids: Array
    digests: Array
    held: Array


def stored_arrays(version: Version, names: tuple[str, ...]) -> list[Array] | None:
    """From the file beside the version's model. None if that is lost or damaged."""
    if not version.lesson_file.name:
        return None
    try:
        with default_storage.open(version.lesson_file.name) as file, np.load(file) as saved:
            return [saved[name] for name in names]
    except (FileNotFoundError, BadZipFile, EOFError, ValueError) as error:
        log.warning("Cannot read %s: %s", version.lesson_file.name, error)
        return None


def learnt_by(version: Version) -> Learnt:
    """If the record is lost, every document that it could have learnt from."""
    if arrays := stored_arrays(version, Learnt._fields):
        return Learnt(*arrays)
    tagged = Document.objects.filter(project=version.project_id).tagged_by_people()
    then = tagged.filter(created_at__lte=version.created_at, dataset__is_test=False)
    rows = list(then.values_list("pk", "digest")) if version.lesson_file.name else []
    ids, digests = np.array(rows, np.int64).reshape(-1, 2).T
    return Learnt(ids, digests, np.zeros(len(ids), bool))


def read_outcomes(name: str | None) -> Outcomes:
    with default_storage.open(name or "") as file:
        return Outcomes.load(file)


def read_rows(name: str) -> list[Any]:
    """One part of a batch evaluation: each row's number, title, text, labels, source and month."""
    with default_storage.open(name) as file:
        return json.load(file)
