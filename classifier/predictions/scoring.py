"""Storing each field's live answer for every document, in one pass over them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import Exists, OuterRef

from classifier.bulk import BATCH_SIZE, batches, replace_rows
from classifier.errors import UserError
from classifier.jobs.follow_up import SCORE
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.jobs.subjobs import run_subjobs
from classifier.models import Document, Field, Job, Prediction, Project
from classifier.models.documents import model_input
from classifier.predictions.analyses import prepared_texts
from classifier.predictions.answers import Answerer, answerer, cutting_once
from classifier.predictions.auto_tagging import auto_tag
from classifier.projects.fields import add_missing_taggings
from classifier.tags.rule_matching import apply_rules

if TYPE_CHECKING:
    from classifier.predictions.out_of_fold import StoredAnswer

SCORE_RANGE = JobKind("score-part", queue=Job.Queue.LONG, housekeeping=True)
RANGE_SIZE = 10_000


@dataclass(frozen=True)
class _Work:
    """What one field lacks in a range of documents."""

    live: Answerer
    ids: set[int]
    # By a document's id and digest.
    unseen: dict[tuple[int, int], StoredAnswer]


def score(job: Job, progress: Progress) -> None:
    project = job.project
    for field in project.all_fields:
        add_missing_taggings(field)
        apply_rules(field, progress.part(0, 0))
    lacking = {field: _unanswered_ids(field) for field in project.all_fields}
    lives, faults = _answerers([field for field, ids in lacking.items() if ids])
    ids = sorted({pk for field in lives for pk in lacking[field]})
    ranges = [{"first": part[0], "last": part[-1]} for part in batches(ids, RANGE_SIZE)]
    if is_put_off := len(ranges) > 1 and job.queue != Job.Queue.LONG:
        start_job(replace(SCORE, queue=Job.Queue.LONG), project, None)
    elif len(ranges) > 1:
        run_subjobs(job, SCORE_RANGE, ranges, score_range, progress)
    elif ids:
        _score_range(project, ids[0], ids[-1], progress)
    for field, answered in lacking.items():
        if field.live and field not in faults and not (answered and is_put_off):
            auto_tag(field, field.live.number, answered)
    for fault in faults.values():
        raise fault


def score_range(job: Job, progress: Progress) -> None:
    _score_range(job.project, job.arguments["first"], job.arguments["last"], progress)


def _answerers(fields: list[Field]) -> tuple[dict[Field, Answerer], dict[Field, Exception]]:
    """And why the others have none: a field that cannot answer must not hold up the rest."""
    lives, faults = {}, dict[Field, Exception]()
    for field in fields:
        try:
            lives[field] = answerer(field)
        except (UserError, FileNotFoundError) as error:
            faults[field] = error
    return lives, faults


def _unanswered_ids(field: Field, **among: Any) -> set[int]:
    if not field.live:
        return set()
    answered = field.predictions.filter(document=OuterRef("pk"), version_number=field.live.number)
    documents = Document.objects.visible(field.project).filter(~Exists(answered), **among)
    return set(documents.values_list("pk", flat=True))


def _score_range(project: Project, first: int, last: int, progress: Progress) -> None:
    from classifier.predictions.out_of_fold import unseen_answers

    lacking = {one: _unanswered_ids(one, pk__range=(first, last)) for one in project.all_fields}
    lives, _ = _answerers([field for field, ids in lacking.items() if ids])
    works = [
        _Work(live, lacking[field], unseen_answers(live.version, first, last))
        for field, live in lives.items()
    ]
    ids = sorted({pk for work in works for pk in work.ids})
    for number, batch in enumerate(batches(ids)):
        # A newer version has queued a run of its own.
        still_live = set(project.fields.values_list("live", flat=True))
        if not (works := [work for work in works if work.live.version.pk in still_live]):
            return
        progress(number * BATCH_SIZE / len(ids))
        with cutting_once(project.first_field):
            _score_batch(works, batch)


def _score_batch(works: list[_Work], ids: list[int]) -> None:
    documents = Document.objects.filter(pk__among=ids)
    keys = list(documents.values_list("pk", "digest")) if any(w.unseen for w in works) else []
    known = [
        {key[0]: work.unseen[key] for key in keys if key[0] in work.ids and key in work.unseen}
        for work in works
    ]
    new = [work.ids.intersection(ids) - own.keys() for work, own in zip(works, known, strict=True)]
    rows = Document.objects.filter(pk__among=set().union(*new)).values_list("pk", "title", "text")
    texts = {pk: model_input(*parts) for pk, *parts in rows}
    for work, answers, wanted in zip(works, known, new, strict=True):
        answers |= _answers(work.live, {pk: text for pk, text in texts.items() if pk in wanted})
    with transaction.atomic():
        for work, answers in zip(works, known, strict=True):
            _store(work.live, answers)


def _answers(live: Answerer, texts: dict[int, str]) -> dict[int, StoredAnswer]:
    if not texts:
        return {}
    prepared = prepared_texts(live.model, list(texts), list(texts.values()))
    return dict(zip(texts, live.stored_answers(prepared), strict=True))


def _top_label(label_ids: list[Any]) -> int | None:
    """A keyword that is no label yet is stored by its name."""
    return next((pk for pk in label_ids if isinstance(pk, int)), None)


def _store(live: Answerer, answers: dict[int, StoredAnswer]) -> None:
    replace_rows(
        Prediction,
        ("document_id", "label_ids", "top_label_id", "confidence", "doubted", "chances"),
        [
            (pk, label_ids, _top_label(label_ids), *rest)
            for pk, (label_ids, *rest) in sorted(answers.items())
        ],
        version_number=live.version.number,
        field_id=live.version.field_id,
    )
