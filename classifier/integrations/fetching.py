"""Fetching feeds on their schedule."""

from __future__ import annotations

import re
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from itertools import chain, count
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models.functions import Left
from django.urls import reverse
from django.utils import timezone

from classifier.bulk import batches
from classifier.datasets.posting import add_documents
from classifier.documents.storing import MAX_OUTSIDE_ID_LENGTH
from classifier.errors import UserError, gettext_noop
from classifier.integrations import outbound
from classifier.integrations.articles import fetch_article
from classifier.integrations.feed_entries import (
    TEXT_COMPARED,
    Story,
    is_recurrence,
    match_stories,
    story_of,
)
from classifier.integrations.feeds import category_labels, contents_of
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.models import Dataset, Feed, FeedEntry, Job
from classifier.models.documents import digest_of

if TYPE_CHECKING:
    from classifier.files.rows import Row


NOT_MODIFIED = 304
LONGEST_BACKOFF = timedelta(hours=12)
TURN_SECONDS = 60
MAX_CATEGORIES = 300
# An entry with a longer text is taken to be the article itself.
SUMMARY_LENGTH = 1000
RECENT_ENTRIES = 1000


def start_due_fetches() -> None:
    due = Feed.objects.filter(
        state=Feed.State.ACTIVE,
        due_at__lte=timezone.now(),
        dataset__state=Dataset.State.READY,
        dataset__project__deleted=False,
        dataset__project__outbound_paused=False,
    )
    for feed in due.select_related("dataset__project"):
        with transaction.atomic():
            # Of several workers, only the one that moves the time on fetches.
            unmoved = Feed.objects.filter(pk=feed.pk, due_at=feed.due_at)
            if unmoved.update(due_at=timezone.now() + timedelta(minutes=feed.minutes)):
                start_fetch(feed)


def start_fetch(feed: Feed) -> Job:
    if feed.barred_until > timezone.now():
        raise UserError(
            gettext_noop("The feed's server has asked us to wait until %(time)s."),
            time=f"{timezone.localtime(feed.barred_until):%Y-%m-%d %H:%M}",
        )
    kind = JobKind(
        "fetch_feed", queue=Job.Queue.NETWORK, concurrency_key=f"feed:{feed.pk}", housekeeping=True
    )
    return start_job(kind, feed.dataset.project, None, {"feed": feed.pk})


def fetch_feed(job: Job, progress: Progress) -> dict[str, Any]:
    feed = Feed.objects.select_related("dataset").get(pk=job.arguments["feed"])
    page = reverse("feeds", args=[job.project.slug])
    if job.project.outbound_paused:
        return {"url": page, "error": "Feeds are paused since the restore."}
    known = {"If-None-Match": feed.etag, "If-Modified-Since": feed.last_modified}
    reply = None
    try:
        reply = outbound.request(feed.url, {name: value for name, value in known.items() if value})
        outcome = {} if reply.status == NOT_MODIFIED else _take_in(feed, reply, progress)
        outcome |= {"failures": 0, "succeeded_at": timezone.now()}
    except UserError as error:
        outcome = _backed_off(feed, reply) | _noted(error)
    Feed.objects.filter(pk=feed.pk).update(**outcome)
    problem = UserError(outcome.get("error_template", ""), **outcome.get("error_values", {}))
    return {"url": page, "error": str(problem)}


def _noted(error: UserError) -> dict[str, Any]:
    return {
        "failed_at": timezone.now(),
        "error_template": error.template,
        "error_values": error.values,
    }


def _backed_off(feed: Feed, reply: outbound.Reply | None) -> dict[str, Any]:
    usual = timedelta(minutes=feed.minutes)
    wait = max(usual, min(usual * 2 ** min(feed.failures + 1, 10), LONGEST_BACKOFF))
    barred_until = timezone.now() + (reply.retry_after if reply else timedelta())
    return {
        "failures": feed.failures + 1,
        "barred_until": barred_until,
        "due_at": max(timezone.now() + wait, barred_until),
    }


def _take_in(feed: Feed, reply: outbound.Reply, progress: Progress) -> dict[str, Any]:
    rows = [row for row in contents_of(reply).rows if not row.problem]
    _note_categories(feed, rows)
    end = time.monotonic() + TURN_SECONDS
    outcome: dict[str, Any] = {}
    changed = _changed_entries(feed, rows)
    for batch in batches(changed, 1 if feed.fetches_articles else 200):
        if time.monotonic() > end:
            # The next turn goes on from here.
            return outcome | {"due_at": timezone.now()}
        progress(0)
        whole = [row for row, _ in batch]
        try:
            whole = [_with_article(row) for row in whole] if feed.fetches_articles else whole
        except UserError as error:
            outcome, whole = _noted(error), [_with_stored_text(feed, row) for row in whole]
        _store(feed, whole, [entry for _, entry in batch])
    validators = {"etag": "ETag", "last_modified": "Last-Modified"}
    for field, header in validators.items():
        value = reply.headers.get(header, "")
        outcome[field] = value if value.isprintable() else ""
    return outcome


@transaction.atomic
def _note_categories(feed: Feed, rows: list[Row]) -> None:
    stored = Feed.objects.filter(pk=feed.pk)
    feed.categories = stored.select_for_update().get().categories
    new = dict.fromkeys(name for row in rows for name in row.labels if name not in feed.categories)
    if room := list(new)[: max(MAX_CATEGORIES - len(feed.categories), 0)]:
        stored.update(categories=feed.categories | dict.fromkeys(room))


def _changed_entries(feed: Feed, rows: list[Row]) -> list[tuple[Row, FeedEntry]]:
    """The new and edited entries, oldest first, with their categories turned into labels."""
    project = feed.dataset.project
    labels = category_labels(project, feed.categories)
    entries = {}
    for row in reversed(rows):
        mapped = defaultdict(list)
        for label in dict.fromkeys(labels[name] for name in row.labels if name in labels):
            mapped[label.field].append(label.name)
        # Two labels where only one fits are for an editor to settle.
        fields = {f.name: names for f, names in mapped.items() if f.multi_label or len(names) == 1}
        first = fields.pop(project.first_field.name, [])
        extra = row.extra | ({"categories": ", ".join(row.labels)} if row.labels else {})
        entry = replace(row, labels=first, fields=fields, extra=extra)
        entries[_digest(feed, entry), row.outside_id, row.date] = entry
    return _identified(feed, [(entry, key[0]) for key, entry in entries.items()])


def _identified(feed: Feed, entries: list[tuple[Row, int]]) -> list[tuple[Row, FeedEntry]]:
    """Those that are new or edited, each under the key of its document. They come with digests."""
    alike = defaultdict(list)
    for batch in batches([digest for _, digest in entries]):
        for seen in feed.entries.filter(digest__in=batch):
            alike[seen.digest].append(seen.outside_id)
    if all(_name(row) in map(_unnumbered, alike[digest]) for row, digest in entries):
        return []
    taken, stored = _stored_stories(feed, [row for row, _ in entries], chain(*alike.values()))
    stories, unchanged = {}, {}
    for n, (row, digest) in enumerate(entries):
        stories[n] = story_of(_fitted(row.outside_id), row.link, row.title, row.text, row.date)
        for key in alike[digest]:
            if not is_recurrence(stories[n], stored[key]):
                unchanged[n] = key
    keys = match_stories(stories, stored, unchanged)
    changed = []
    for n, (row, digest) in enumerate(entries):
        key = keys.get(n) or _new_key(row, taken)
        is_erased = key in stored and not (stored[key].title or stored[key].text)
        if n not in unchanged and not is_erased:
            entry = FeedEntry(feed=feed, outside_id=key, digest=digest, link_digest=stories[n].link)
            changed.append((replace(row, outside_id=key), entry))
    return changed


def _digest(feed: Feed, row: Row) -> int:
    content = row.text, row.link, row.labels, feed.fetches_articles, *row.fields.values()
    return digest_of(row.title, repr(content))


def _stored_stories(
    feed: Feed, rows: list[Row], alike: Iterable[str]
) -> tuple[set[str], dict[str, Story]]:
    """The keys in use, and by key the stories that the rows may be: the latest, and namesakes."""
    seen = feed.entries.order_by("pk").values_list("outside_id", "digest", "link_digest")
    digests = {key: digest for key, digest, _ in seen}
    keys = {*list(digests)[-RECENT_ENTRIES - len(rows) :], *alike}
    keys |= digests.keys() & map(_name, rows)
    # This much is known of a story whose document was erased.
    stories = {
        key: story_of(_unnumbered(key), "", "", "", None)._replace(link=link)
        for key, _, link in seen
        if key in keys
    }
    by_title = {row.title: row for row in rows}
    columns = ("outside_id", "link", "title", Left("text", TEXT_COMPARED), "date")
    for batch in batches(list(keys)):
        documents = feed.dataset.documents.filter(outside_id__in=batch)
        for key, link, title, text, date in documents.values_list(*columns):
            # The document may hold the whole article. The digest shows if it had this summary.
            row = by_title.get(title)
            if row and _digest(feed, replace(row, link=link)) == digests[key]:
                text = row.text
            stories[key] = story_of(_unnumbered(key), link, title, text, date)
    return set(digests), stories


def _name(row: Row) -> str:
    return _fitted(row.outside_id or row.link or row.title or row.text)


def _fitted(name: str) -> str:
    """With room for a number."""
    return name if len(name) <= MAX_OUTSIDE_ID_LENGTH - 20 else f"{digest_of(name, ''):x}"


def _unnumbered(key: str) -> str:
    return re.sub(r" #\d+$", "", key)


def _new_key(row: Row, taken: set[str]) -> str:
    """The entry's own name, numbered if another story has it. It is added to `taken`."""
    name = _name(row)
    keys = chain([name], (f"{name} #{number}" for number in count(len(taken) + 1)))
    key = next(key for key in keys if key not in taken)
    taken.add(key)
    return key


def _with_article(row: Row) -> Row:
    if not row.link or len(row.text) > SUMMARY_LENGTH:
        return row
    return replace(row, text=max(row.text, fetch_article(row.link)[1], key=len))


def _with_stored_text(feed: Feed, row: Row) -> Row:
    """A page that fails today must not take away the article that it gave before."""
    stored = feed.dataset.documents.filter(outside_id=row.outside_id).values_list("text", flat=True)
    return replace(row, text=max([row.text, *stored], key=len))


@transaction.atomic
def _store(feed: Feed, rows: list[Row], entries: list[FeedEntry]) -> None:
    add_documents(feed.dataset, rows, None)
    FeedEntry.objects.bulk_create(
        entries,
        update_conflicts=True,
        unique_fields=["feed", "outside_id"],
        update_fields=["digest", "link_digest"],
    )
