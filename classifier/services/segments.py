"""Storing documents' words and embeddings, so that none is segmented or embedded twice."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from django.db import transaction

from classifier.models import Analysis, Document
from classifier.queries.analyses import Analyser, analyser_of, checksum_of, stored_analyses
from classifier.services.bulk import batches

if TYPE_CHECKING:
    from classifier.ml import TextClassifier

Report = Callable[[float], object] | None
BATCH_SIZE = 200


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
