"""Documents' stored words and embeddings, so that none is segmented or embedded twice."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from django.db import transaction

from classifier.bulk import batches
from classifier.ml.embeddings import Cached, Embedder
from classifier.ml.recipes.registry import SEMANTIC
from classifier.ml.text.words import Segmented, Splitter
from classifier.models import Analysis, Document
from classifier.predictions.loaded_models import use_site_embedders

if TYPE_CHECKING:
    from classifier.ml import TextClassifier
    from classifier.ml.arrays import Array


Report = Callable[[float], object] | None
BATCH_SIZE = 200


class Analyser(NamedTuple):
    key: str
    analyse: Callable[[list[str]], list[bytes]]
    # Gives the text that carries what `analyse` made of it.
    attach: Callable[[str, bytes], str]


def splitting(splitter: Splitter) -> Analyser:
    # One string for each distinct word, where there would be one for each use.
    shared = dict[str, str]().setdefault

    def analyse(texts: list[str]) -> list[bytes]:
        return [" ".join(splitter.split(text)).encode() for text in texts]

    def attach(text: str, data: bytes) -> str:
        words = data.decode().split()
        return Segmented(text, list(map(shared, words, words)))

    return Analyser(splitter.key, analyse, attach)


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
    text = document.model_input
    if model.recipe == SEMANTIC:
        return Cached(text, document.pk, partial(_vectors, store=False))
    if model.splitter:
        analyser = splitting(model.splitter)
        if stored := stored_analyses(analyser.key, {document.pk: text}):
            return analyser.attach(text, stored[document.pk])
    return text


def prepared_texts(
    model: TextClassifier, ids: Sequence[int], texts: Sequence[str], progress: Report = None
) -> list[str]:
    """The documents' texts, carrying whatever slow work the model's recipe needs done on them."""
    if model.recipe == SEMANTIC:
        return with_cached_vectors(ids, texts)
    if model.splitter:
        return analysed(splitting(model.splitter), ids, texts, progress)
    return list(texts)


def with_cached_vectors(ids: Sequence[int], texts: Sequence[str]) -> list[str]:
    """Nothing is embedded yet: a model asks only for the vectors that it needs."""
    use_site_embedders()
    return [Cached(text, pk, _vectors) for pk, text in zip(ids, texts, strict=True)]


def analysed(
    analyser: Analyser, ids: Sequence[int], texts: Sequence[str], progress: Report = None
) -> list[str]:
    data = _analyses(analyser.key, analyser.analyse, ids, texts, progress)
    return list(map(analyser.attach, texts, data))


def _vectors(
    embedder: Embedder, texts: list[Cached], progress: Report, store: bool = True
) -> list[Array]:
    import numpy as np

    def embed(texts: list[str]) -> list[bytes]:
        return [vector.astype("<f4").tobytes() for vector in embedder.embed(texts)]

    ids = [text.id for text in texts]
    data = _analyses(f"vector-{embedder.key}", embed, ids, texts, progress, store)
    return [np.frombuffer(vector, "<f4") for vector in data]


def _analyses(
    key: str,
    analyse: Callable[[list[str]], list[bytes]],
    ids: Sequence[int],
    texts: Sequence[str],
    progress: Report,
    store: bool = True,
) -> Iterator[bytes]:
    for number, batch in enumerate(batches(zip(ids, texts, strict=True), BATCH_SIZE)):
        if progress:
            progress(number * BATCH_SIZE / len(texts))
        known = stored_analyses(key, dict(batch))
        if missing := {pk: text for pk, text in batch if pk not in known}:
            known.update(zip(missing, analyse(list(missing.values())), strict=True))
            if store:
                _store(key, missing, known)
        yield from (known[pk] for pk, _ in batch)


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
