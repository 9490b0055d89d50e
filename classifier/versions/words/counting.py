"""The job behind the Words page. It works in slices, and gives way to every other long job."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, cast

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from classifier.bulk import batches
from classifier.han import HAN_CHARACTER
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.ml.text.phrases import Phrases
from classifier.ml.text.stop_words import CHINESE_STOP_WORDS, ENGLISH_STOP_WORDS
from classifier.ml.text.words import (
    JiebaWords,
    Segmented,
    Splitter,
    StemmedWords,
    dictionary_phrases,
)
from classifier.models import Document, Field, Job, Tag, WordCounts
from classifier.models.documents import model_input
from classifier.predictions.analyses import analysed, splitting
from classifier.tags.samples import training_documents
from classifier.versions.stored_files import delete_files, new_files
from classifier.versions.words.telling import fold_word

if TYPE_CHECKING:
    from classifier.ml.text.word_index import WordIndex


# One concurrency key for all projects: jieba holds the GIL, so two jobs are no faster than one.
COUNTING = JobKind("words", queue=Job.Queue.LONG, concurrency_key="words", housekeeping=True)
SLICE_SECONDS = 3
GIVE_WAY_FOR = timedelta(seconds=1)
# About a twentieth of a second of jieba's time, after which it looks for other jobs.
STEP_CHARACTERS = 20_000
# More than the page shows, since a word may be muted before the next count.
TELLING_WORDS = 60


class _GiveWay(Exception):
    pass


def start_counting(field: Field, delay: timedelta | None = None) -> None:
    """Keywords have no telling words."""
    if not field.takes_keywords:
        start_job(COUNTING, field, None, delay=delay)


def count_words(job: Job, progress: Progress) -> None:
    def check() -> None:
        progress(0)
        others = Job.objects.filter(state=Job.State.RUNNING, queue=Job.Queue.LONG)
        if others.exclude(pk=job.pk).exists():
            raise _GiveWay

    try:
        if not _count_a_slice(job.field, check):
            start_counting(job.field)
    except _GiveWay:
        # What was segmented is stored, so little is lost.
        start_counting(job.field, GIVE_WAY_FOR)


def _count_a_slice(field: Field, check: Callable[[], None]) -> bool:
    """Bring the counts nearer to today's documents and tags, and say whether they are whole."""
    from classifier.ml.text.word_index import pairs

    check()
    started, jieba = time.monotonic(), JiebaWords(field.dictionary.splitlines())
    documents = pairs(training_documents(field).values_list("pk", "digest").iterator())
    # A phrase is counted whole, or the halves of a muted name would be left as telling words.
    muted = [entry for entry in field.muted_words.splitlines() if len(jieba.split(entry)) > 1]
    phrases = [*muted, *dictionary_phrases(jieba.dictionary)]
    key = hashlib.sha256(repr([jieba.key, phrases]).encode()).hexdigest()[:32]
    index = _stored_index(field, key).keeping(documents)
    # By digest, which is as good as random, so that the first slice is a fair sample.
    lacking = index.lacking(documents[documents[:, 1].argsort()])
    index = index.adding(_words_of(lacking, jieba, phrases, _slice_end(started), check))
    check()
    tags = Tag.objects.filter(label__field=field).values_list("document_id", "label_id")
    _publish(field, index.tagged(pairs(tags.iterator())), key, len(documents))
    return len(index.documents) == len(documents)


def _slice_end(started: float) -> float:
    """On a large project a slice is longer, so that loading and saving stay a small part of it."""
    now = time.monotonic()
    return now + max(SLICE_SECONDS, 10 * (now - started))


def _stored_index(field: Field, key: str) -> WordIndex:
    from classifier.ml.text.word_index import WordIndex

    counts = WordCounts.objects.filter(field=field, key=key).first()
    if not counts or not default_storage.exists(counts.file.name or ""):
        return WordIndex()
    with counts.file.open("rb") as file:
        return WordIndex.load(file)


def _words_of(
    ids: list[int],
    jieba: JiebaWords,
    phrases: list[str],
    deadline: float,
    check: Callable[[], None],
) -> Iterator[tuple[int, int, set[str]]]:
    splitters: dict[bool, Splitter] = {True: jieba, False: StemmedWords()}
    joiners = {chinese: Phrases(splitters[chinese], phrases) for chinese in splitters}
    for step in _steps(ids):
        check()
        for chinese, splitter in splitters.items():
            rows = [row for row in step if bool(HAN_CHARACTER.search(row[2])) == chinese]
            texts = analysed(splitting(splitter), [r[0] for r in rows], [r[2] for r in rows])
            for (pk, digest, _), text in zip(rows, texts, strict=True):
                words = joiners[chinese].join(cast(Segmented, text).words)
                yield pk, digest, set(map(fold_word, set(words))) - {""}
        if time.monotonic() > deadline:
            return


def _steps(ids: list[int]) -> Iterator[list[tuple[int, int, str]]]:
    """The documents' ids, digests and texts, a little at a time."""
    step, size = [], 0
    for batch in batches(ids, 200):
        rows = Document.objects.filter(pk__in=batch).values_list("pk", "digest", "title", "text")
        for pk, digest, title, text in list(rows):
            step.append((pk, digest, model_input(title, text)))
            size += len(title) + len(text)
            if size >= STEP_CHARACTERS:
                yield step
                step, size = [], 0
    yield step


def _publish(field: Field, index: WordIndex, key: str, total: int) -> None:
    own = set(map(fold_word, field.stop_words.splitlines()))
    stop_words = own or CHINESE_STOP_WORDS | ENGLISH_STOP_WORDS
    telling = index.telling_words(
        lambda word: word not in stop_words and any(map(str.isalpha, word)), TELLING_WORDS
    )
    with new_files(field) as files:
        values = {
            "file": files.write(index.save),
            "key": key,
            "counted": len(index.documents),
            "total": total,
            "telling": telling,
            "counted_at": timezone.now(),
        }
        with transaction.atomic():
            delete_files(WordCounts.objects.filter(field=field).values_list("file", flat=True))
            WordCounts.objects.update_or_create(field=field, defaults=values)
