"""Keywords in the shape of a model's answers, for callers that treat all fields alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from classifier.ml.answers import EMPTY, Answers
from classifier.ml.keywords.model import Keyword, confidence_of


@dataclass(frozen=True, kw_only=True)
class KeywordAnswers(Answers):
    """Its tables have no columns."""

    texts: Sequence[str]
    chances: Sequence[list[Any]]  # each text's keywords as the caller knows them, likeliest first

    @classmethod
    def of(cls, texts: Sequence[str], found: list[list[Keyword]], chances: list[list[Any]]) -> Self:
        confidence = np.array(list(map(confidence_of, found)))
        doubts = np.array(["" if text.strip() else EMPTY for text in texts], object)
        table = np.zeros((len(texts), 0))
        return cls(table, table > 0, confidence, doubts, texts=texts, chances=chances)
