"""Stored words, so that no document is segmented twice."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from django.db import transaction

from classifier.ml.words import Segmented, Splitter
from classifier.models import Analysis, Document
from classifier.services.bulk import batches

if TYPE_CHECKING:
    from classifier.ml import TextClassifier

Report = Callable[[float], object] | None
BATCH_SIZE = 200


def prepared_texts(
    model: TextClassifier,
    document_ids: Sequence[int],
    texts: Sequence[str],
    progress: Report = None,
) -> list[str]:
    """The documents' texts, carrying whatever slow work the model's recipe needs done on them."""
    if splitter := model.splitter:
        return list(segmented(splitter, document_ids, texts, progress))
    return list(texts)


def segmented(
    splitter: Splitter, document_ids: Sequence[int], texts: Sequence[str], progress: Report = None
) -> list[Segmented]:
    def split(new_texts: list[str]) -> list[bytes]:
        return [" ".join(splitter.split(text)).encode() for text in new_texts]

    # One string for each distinct word, where there would be one for each use.
    shared = dict[str, str]().setdefault
    stored = _analysed(splitter.key, split, document_ids, texts, progress)
    word_lists = (data.decode().split() for data in stored)
    return [
        Segmented(text, list(map(shared, words, words)))
        for text, words in zip(texts, word_lists, strict=True)
    ]


def _analysed(
    key: str,
    analyse: Callable[[list[str]], list[bytes]],
    document_ids: Sequence[int],
    texts: Sequence[str],
    progress: Report,
) -> list[bytes]:
    results: list[bytes] = []
    for batch in batches(zip(document_ids, texts, strict=True), BATCH_SIZE):
        if progress:
            progress(len(results) / len(texts))
        checksums = {pk: zlib.crc32(text.encode()) for pk, text in batch}
        rows = Analysis.objects.filter(key=key, document_id__in=checksums)
        known = {
            pk: bytes(data)
            for pk, checksum, data in rows.values_list("document_id", "checksum", "data")
            if checksum == checksums[pk]
        }
        if missing := {pk: text for pk, text in batch if pk not in known}:
            new = dict(zip(missing, analyse(list(missing.values())), strict=True))
            _store(key, new, checksums)
            known |= new
        results += [known[pk] for pk, _ in batch]
    return results


@transaction.atomic
def _store(key: str, new: dict[int, bytes], checksums: dict[int, int]) -> None:
    present = Document.objects.still_stored(list(new))
    Analysis.objects.bulk_create(
        [Analysis(document_id=pk, key=key, checksum=checksums[pk], data=new[pk]) for pk in present],
        update_conflicts=True,
        unique_fields=["document", "key"],
        update_fields=["checksum", "data"],
    )
