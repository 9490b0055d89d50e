"""Documents' stored words and embeddings, so that none is segmented or embedded twice."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from django.db import transaction

from classifier.bulk import batches
from classifier.ml.embeddings import Embedded, Embedder
from classifier.ml.recipes.registry import SEMANTIC
from classifier.ml.text.words import Segmented, Splitter
from classifier.models import Analysis, Document
from classifier.predictions.loaded_models import site_embedder

if TYPE_CHECKING:
    from classifier.ml import TextClassifier


Report = Callable[[float], object] | None
BATCH_SIZE = 200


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


def prepared_texts(
    model: TextClassifier, ids: Sequence[int], texts: Sequence[str], progress: Report = None
) -> list[str]:
    """The documents' texts, carrying whatever slow work the model's recipe needs done on them."""
    analyser = analyser_of(model)
    return analysed(analyser, ids, texts, progress) if analyser else list(texts)


def analysed(
    analyser: Analyser, ids: Sequence[int], texts: Sequence[str], progress: Report = None
) -> list[str]:
    results: list[str] = []
    for batch in batches(zip(ids, texts, strict=True), BATCH_SIZE):
        if progress:
            progress(len(results) / len(texts))
        known = stored_analyses(analyser.key, dict(batch))
        if missing := {pk: text for pk, text in batch if pk not in known}:
            known.update(zip(missing, analyser.analyse(list(missing.values())), strict=True))
            _store(analyser.key, missing, known)
        results += [analyser.attach(text, known[pk]) for pk, text in batch]
    return results


@transaction.atomic
def _store(key: str, texts: dict[int, str], data: dict[int, bytes]) -> None:
    Analysis.objects.bulk_create(
        [
            Analysis(document_id=pk, key=key, checksum=checksum_of(texts[pk]), data=data[pk])
            for pk in Document.objects.still_stored(list(texts))
        ],
        update_conflicts=True,
        unique_fields=["document", "key"],
        update_fields=["checksum", "data"],
    )
