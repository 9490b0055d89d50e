"""The documents behind a report's numbers, with what was true and answered at the time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from classifier.documents.excerpts import excerpt
from classifier.documents.rows import EXCERPT_LENGTH, document_rows
from classifier.errors import UserError, gettext_noop
from classifier.ml.arrays import Array
from classifier.ml.evaluation import metrics
from classifier.ml.evaluation.outcomes import Outcomes
from classifier.models import Document, Evaluation, Field, Method
from classifier.versions.stored_files import read_outcomes, read_rows

SHOWN_OF_A_ROW = 5000
READ_AT_ONCE = 1000


@dataclass(frozen=True)
class Pick:
    """Which of the scored texts to list. `true` and `said` are columns of the report."""

    true: int | None = None
    said: int | None = None
    # With one label: whether to list only its misses, or the texts where it is rightly absent.
    show: str = ""
    slice: str = ""
    code: int | None = None

    def rows(self, outcomes: Outcomes) -> Array:
        """[n] bool."""
        truth, chosen = outcomes.truth, outcomes.chosen
        codes = outcomes.slices | {"confidence": metrics.confidence_bins(outcomes.confidence)}
        columns = [column for column in (self.true, self.said) if column is not None]
        if max(columns, default=0) >= truth.shape[1] or (self.slice and self.slice not in codes):
            raise UserError(gettext_noop("The report has no such number. Open it again."))
        if self.true is not None and self.said is not None:
            return metrics.in_cell(truth, chosen, self.true, self.said)
        if columns:
            has, given = truth[:, columns[0]], chosen[:, columns[0]]
            if self.show == "neither":
                return ~has & ~given
            listed = given if self.true is None else has
            return listed & (has != given) if self.show == "wrong" else listed
        listed = codes[self.slice] == self.code if self.slice else np.ones(len(outcomes), bool)
        return listed & ~outcomes.right if self.show == "wrong" else listed


def mistakes_first(outcomes: Outcomes, listed: Array) -> Array:
    """The listed rows, the most confident mistake first."""
    rows = np.flatnonzero(listed)
    return rows[np.lexsort((-outcomes.confidence[rows], outcomes.credit[rows]))]


def changed_rows(old: Outcomes, new: Outcomes, pick: Pick) -> Array:
    """[n] bool: all of a label, the fixed or broken, or those that entered or left a cell."""
    if pick.show == "all":
        return pick.rows(new)
    if pick.show not in ("fixed", "broken"):
        return pick.rows(old) != pick.rows(new)
    before, after = old.credit, new.credit
    if pick.true is not None:
        has = Pick(true=pick.true).rows(new)
        before, after = (has == side.chosen[:, pick.true] for side in (old, new))
    return after > before if pick.show == "fixed" else before > after


def answer_of(outcomes: Outcomes, row: int, names: list[str]) -> dict[str, Any]:
    tables = outcomes.truth, outcomes.chosen
    listed = ([names[column] for column in np.flatnonzero(table[row])] for table in tables)
    true, said = outcomes.keywords[row] if outcomes.keywords else listed
    return {
        "true": true,
        "said": said,
        "right": bool(outcomes.right[row]),
        "confidence": float(outcomes.confidence[row]),
    }


def document_texts(field: Field, ids: list[int]) -> Mapping[int, dict[str, Any]]:
    """A deleted document has no key."""
    return {
        row.id: {"url": row.url, "heading": row.heading[0], "excerpt": "".join(row.excerpt)}
        for row in document_rows(field, ids)
    }


def row_texts(evaluation: Evaluation, keys: list[int]) -> Mapping[int, dict[str, Any]]:
    """The rows of a batch evaluation's file. Only the chunks that hold one are read."""
    texts, start = {}, 0
    for name, count, before in evaluation.row_files:
        wanted = [key for key in keys if start <= key < start + count]
        rows = read_rows(name) if wanted else []
        for key in wanted:
            number, title, text, *_ = rows[key - start]
            texts[key] = {
                "number": before + number,
                "heading": excerpt(title or text, None, EXCERPT_LENGTH),
                "text": excerpt(text, None, SHOWN_OF_A_ROW)
                if title or text[EXCERPT_LENGTH:]
                else "",
            }
        start += count
    return texts


def predictions(evaluation: Evaluation) -> Iterator[list[Any]]:
    """Each scored row or document: number, title, text, labels, answer, confidence, right."""
    outcomes = read_outcomes(evaluation.outcomes_file.name)
    names = [label["name"] for label in evaluation.report["labels"]]
    is_file = evaluation.method == Method.FILE
    rows = _file_rows(evaluation) if is_file else _documents(evaluation.field, outcomes.keys)
    for index, row in enumerate(rows):
        answer = answer_of(outcomes, index, names)
        confidence = round(answer["confidence"], 4)
        yield [*row, answer["true"], answer["said"], confidence, int(answer["right"])]


def _file_rows(evaluation: Evaluation) -> Iterator[tuple[int, str, str]]:
    for name, _count, before in evaluation.row_files:
        yield from ((before + number, title, text) for number, title, text, *_ in read_rows(name))


def _documents(field: Field, ids: Array) -> Iterator[tuple[int, str, str]]:
    """A deleted document keeps its line, without its words."""
    for start in range(0, len(ids), READ_AT_ONCE):
        page = ids[start : start + READ_AT_ONCE].tolist()
        stored = Document.objects.of(field).filter(pk__among=page)
        found = {row[0]: row for row in stored.values_list("pk", "title", "text")}
        yield from (found.get(pk, (pk, "", "")) for pk in page)
