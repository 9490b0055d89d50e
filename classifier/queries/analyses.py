"""Documents' stored words and embeddings, as the texts that a model takes."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from classifier.ml.embeddings import Embedded, Embedder
from classifier.ml.recipes import SEMANTIC
from classifier.ml.words import Segmented, Splitter
from classifier.models import Analysis, Document
from classifier.queries.embedder import site_embedder

if TYPE_CHECKING:
    from classifier.ml import TextClassifier


class Analyser(NamedTuple):
    key: str
    analyse: Callable[[list[str]], list[bytes]]
    # Gives the text that carries what `analyse` made of it.
    attach: Callable[[str, bytes], str]


def analyser_of(model: TextClassifier) -> Analyser | None:
    if model.recipe == SEMANTIC:
        return embedding(site_embedder())
    return splitting(model.splitter) if model.splitter else None


def splitting(splitter: Splitter) -> Analyser:
    # One string for each distinct word, where there would be one for each use.
    shared = dict[str, str]().setdefault

    def analyse(texts: list[str]) -> list[bytes]:
        return [" ".join(splitter.split(text)).encode() for text in texts]

    def attach(text: str, data: bytes) -> str:
        words = data.decode().split()
        return Segmented(text, list(map(shared, words, words)))

    return Analyser(splitter.key, analyse, attach)


def embedding(embedder: Embedder) -> Analyser:
    import numpy as np

    return Analyser(
        f"vector-{embedder.key}",
        lambda texts: [vector.astype("<f4").tobytes() for vector in embedder.embed(texts)],
        lambda text, data: Embedded(text, np.frombuffer(data, "<f4")),
    )


def checksum_of(text: str) -> int:
    return zlib.crc32(text.encode())


def stored_analyses(key: str, texts: Mapping[int, str]) -> dict[int, bytes]:
    """By document id, for those of one batch whose text is still the same."""
    rows = Analysis.objects.filter(key=key, document_id__in=texts)
    return {
        pk: bytes(data)
        for pk, checksum, data in rows.values_list("document_id", "checksum", "data")
        if checksum == checksum_of(texts[pk])
    }


def prepared_text(model: TextClassifier, document: Document) -> str:
    """The model's input, with whatever a job has stored for it. A page stores nothing."""
    text, analyser = document.model_input, analyser_of(model)
    if analyser and (stored := stored_analyses(analyser.key, {document.pk: text})):
        return analyser.attach(text, stored[document.pk])
    return text
