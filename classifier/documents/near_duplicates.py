"""Keeping each document's signature, and the groups of reprints that follow from them."""

from django.db import transaction
from django.db.models import F

from classifier.bulk import BATCH_SIZE, batches, replace_rows
from classifier.jobs.runner import Progress
from classifier.models import Document, Project, Reprint, Signature
from classifier.models.documents import model_input


def find_near_duplicates(project: Project, progress: Progress) -> None:
    """Only new and edited documents are read. With none of those, it does nothing."""
    documents = Document.objects.visible(project)
    unsigned = documents.exclude(signature__digest=F("digest"), signature__grouped=True)
    ids = list(unsigned.order_by("pk").values_list("pk", flat=True))
    if not ids:
        return
    for number, batch in enumerate(batches(ids)):
        progress(number * BATCH_SIZE / len(ids))
        _sign(batch)
    _store_groups(project, _groups(project))
    # Last, so that a run that is killed halfway is repeated.
    for batch in batches(ids):
        Signature.objects.filter(pk__among=batch).update(grouped=True)


def _sign(ids: list[int]) -> None:
    from classifier.ml.text.near_duplicates import signatures

    rows = list(Document.objects.filter(pk__among=ids).values_list("pk", "digest", "title", "text"))
    signed = signatures([model_input(title, text) for _, _, title, text in rows])
    values = [(*row[:2], value.tobytes()) for row, value in zip(rows, signed, strict=True)]
    replace_rows(Signature, ("document_id", "digest", "value"), values)


def _groups(project: Project) -> dict[int, int]:
    """For each document that has reprints, the id of its group's first document."""
    import numpy as np

    from classifier.ml.text.near_duplicates import SIGNATURE_BYTES, signature_groups

    signed = Document.objects.visible(project).filter(signature__isnull=False)
    ids, values = [], bytearray()
    for pk, value in signed.order_by("pk").values_list("pk", "signature__value").iterator():
        ids.append(pk)
        values += value
    firsts = signature_groups(np.frombuffer(values, np.uint8).reshape(-1, SIGNATURE_BYTES))
    grouped = np.flatnonzero(np.bincount(firsts)[firsts] > 1)
    return {ids[row]: ids[firsts[row]] for row in grouped.tolist()}


def _store_groups(project: Project, groups: dict[int, int]) -> None:
    stored = dict(Reprint.objects.filter(document__project=project).values_list("pk", "group"))
    changed = {pk for pk, _ in stored.items() ^ groups.items()}
    for batch in batches(sorted(changed)):
        with transaction.atomic():
            Reprint.objects.filter(pk__among=batch).delete()
            rows = [(pk, groups[pk]) for pk in batch if pk in groups]
            replace_rows(Reprint, ("document_id", "group"), rows)
