"""Storing the live version's answer for every document."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.db.models import Exists, OuterRef

from classifier.bulk import batches, replace_rows
from classifier.jobs.follow_up import SCORE
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.jobs.subjobs import run_subjobs
from classifier.models import Document, Field, Job, Prediction
from classifier.models.documents import DocumentQuerySet, model_input
from classifier.predictions.analyses import prepared_texts
from classifier.predictions.answers import Answerer, answerer, get_version
from classifier.predictions.auto_tagging import auto_tag
from classifier.projects.fields import add_missing_taggings
from classifier.tags.rule_matching import apply_rules

if TYPE_CHECKING:
    from classifier.predictions.out_of_fold import StoredAnswer

SCORE_RANGE = JobKind("score-part", queue=Job.Queue.LONG, housekeeping=True)
RANGE_SIZE = 10_000


def score(job: Job, progress: Progress) -> None:
    field = job.field
    add_missing_taggings(field)
    apply_rules(field, progress.part(0, 0))
    if not field.live_id:
        return
    number = get_version(field).number
    ids = list(_unanswered(field, number).order_by("pk").values_list("pk", flat=True))
    ranges = [{"first": part[0], "last": part[-1]} for part in batches(ids, RANGE_SIZE)]
    if len(ranges) > 1 and job.queue != Job.Queue.LONG:
        start_job(replace(SCORE, queue=Job.Queue.LONG), field, None)
        return
    if len(ranges) > 1:
        run_subjobs(job, SCORE_RANGE, ranges, score_range, progress)
    elif ids:
        _score_range(field, ids[0], ids[-1], progress)
    auto_tag(field, number, ids)


def score_range(job: Job, progress: Progress) -> None:
    _score_range(job.field, job.arguments["first"], job.arguments["last"], progress)


def _unanswered(field: Field, version_number: int) -> DocumentQuerySet:
    answered = field.predictions.filter(document=OuterRef("pk"), version_number=version_number)
    return Document.objects.visible(field.project).filter(~Exists(answered))


def _score_range(field: Field, first: int, last: int, progress: Progress) -> None:
    from classifier.predictions.out_of_fold import unseen_answers

    live = answerer(field)
    unseen = unseen_answers(live.version, first, last)
    documents = _unanswered(field, live.version.number).filter(pk__range=(first, last))
    ids = list(documents.order_by("pk").values_list("pk", flat=True))
    still_live = Field.objects.filter(pk=field.pk, live=live.version)
    done = 0
    for batch in batches(ids):
        # A newer version has queued a run of its own.
        if not still_live.exists():
            return
        progress(done / len(ids))
        _store(live, _answers(live, batch, unseen))
        done += len(batch)


def _answers(
    live: Answerer, ids: list[int], unseen: Mapping[tuple[int, int], StoredAnswer]
) -> dict[int, StoredAnswer]:
    keys = Document.objects.filter(pk__among=ids).values_list("pk", "digest")
    found = {key[0]: unseen[key] for key in keys if key in unseen} if unseen else {}
    new = Document.objects.filter(pk__among=[pk for pk in ids if pk not in found])
    texts = {pk: model_input(*parts) for pk, *parts in new.values_list("pk", "title", "text")}
    if texts:
        answers = live.answer(prepared_texts(live.model, list(texts), list(texts.values())))
        columns = texts, live.chosen_labels(answers), answers.confidence.tolist(), answers.doubts
        for pk, labels, confidence, doubt in zip(*columns, strict=True):
            stored: list[Any] = [label.pk or label.name for label in labels]
            found[pk] = stored, confidence, bool(doubt)
    return found


def _top_label(label_ids: list[Any]) -> int | None:
    """A keyword that is no label yet is stored by its name."""
    return next((pk for pk in label_ids if isinstance(pk, int)), None)


def _store(live: Answerer, answers: dict[int, StoredAnswer]) -> None:
    replace_rows(
        Prediction,
        ("document_id", "label_ids", "top_label_id", "confidence", "doubted"),
        [
            (pk, label_ids, _top_label(label_ids), confidence, doubted)
            for pk, (label_ids, confidence, doubted) in sorted(answers.items())
        ],
        version_number=live.version.number,
        field_id=live.version.field_id,
    )
