"""A site's turns on the worker. Only one runs at a time, so no read overlaps a write of ours.

A poll reads the latest posts each minute. A slower scan reads a summary of every post, since a
deletion, an import and a plug-in's change of terms leave no new time of change.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from classifier.bulk import refresh_statistics, text_batches
from classifier.errors import UserError, gettext_noop
from classifier.integrations.wordpress.client import SUMMARY, WHOLE, Client, Page, Refused
from classifier.integrations.wordpress.posts import changed_ids, read_posts, take_in
from classifier.integrations.wordpress.terms import read_categories, read_terms, store_terms
from classifier.integrations.wordpress.write_back import undo_writes, write_waiting
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.models import Job, TagChange, WordPressSite, WordPressWrite
from classifier.tags.bulk_changes import last_tag_change
from classifier.tags.samples import can_train
from classifier.versions.requests import start_trainings

SYNC = JobKind(
    "wordpress", queue=Job.Queue.NETWORK, concurrency_key="wordpress-{project}", housekeeping=True
)
POLL_EVERY = timedelta(minutes=1)
POLL_PAGES = 5
# For each 10,000 posts.
SCAN_EVERY = timedelta(hours=1)
SCAN_PAGES = 5
LONGEST_BACKOFF = timedelta(hours=1)
# Writing and scanning each get this long, and then the other has its turn.
TURN_SECONDS = 5
LONG_TURN_SECONDS = 20


class Stretch(NamedTuple):
    """Some pages of a scan."""

    items: dict[int, Any]
    next_offset: int
    total: int


def start_due_syncs() -> None:
    now = timezone.now()
    changes = TagChange.objects.filter(
        Q(field=OuterRef("category_field")) | Q(field=OuterRef("tag_field")),
        pk__gt=OuterRef("last_change"),
    )
    undoing = WordPressWrite.objects.filter(
        site=OuterRef("pk"), state__in=WordPressWrite.TO_PUT_BACK
    )
    due = Q(due_at__lte=now) | ~Q(scan_route="") | Exists(undoing)
    sites = _awake().filter(due | Q(writes_back=True) & Exists(changes), rests_until__lte=now)
    for site in sites:
        with transaction.atomic():
            # The job ends this rest. Of several workers, only the one that sets it starts a job.
            unmoved = WordPressSite.objects.filter(pk=site.pk, rests_until=site.rests_until)
            if unmoved.update(rests_until=now + POLL_EVERY):
                start_job(SYNC, site.dataset.project, None)


@transaction.atomic
def check_now(site: WordPressSite) -> Job:
    """Poll and scan without waiting for either to be due."""
    now = timezone.now()
    if site.paused or site.dataset.project.outbound_paused:
        raise UserError(gettext_noop("The connection to WordPress is paused."))
    if site.barred_until > now:
        raise UserError(
            gettext_noop("The site has asked us to wait until %(time)s."),
            time=f"{timezone.localtime(site.barred_until):%Y-%m-%d %H:%M}",
        )
    _note(site, due_at=now, scan_due_at=now)
    return start_job(SYNC, site.dataset.project, None)


def sync(job: Job, progress: Progress) -> dict[str, Any]:
    site = _awake().filter(dataset__project=job.project, barred_until__lte=timezone.now()).first()
    page = {"url": reverse("wordpress", args=[job.project.slug])}
    if not site:
        return page
    try:
        _take_turn(site, Client(site), progress)
    except UserError as error:
        _back_off(site, error)
        return page | {"error": str(error)}
    now = timezone.now()
    _note(site, rests_until=now, succeeded_at=now, failures=0, error_template="")
    if site.scan_route:
        start_job(SYNC, job.project, None)
    return page | {"error": ""}


def _awake() -> QuerySet[WordPressSite]:
    return WordPressSite.objects.connected().filter(
        paused=False, dataset__project__deleted=False, dataset__project__outbound_paused=False
    )


def _note(site: WordPressSite, **values: Any) -> None:
    """Only these columns, since an admin may be changing the others."""
    WordPressSite.objects.filter(pk=site.pk).update(**values)
    vars(site).update(values)


def _back_off(site: WordPressSite, error: UserError) -> None:
    now, wait = timezone.now(), min(POLL_EVERY * 2 ** min(site.failures, 10), LONGEST_BACKOFF)
    barred_until = now + (error.retry_after if isinstance(error, Refused) else timedelta())
    _note(
        site,
        failures=F("failures") + 1,
        due_at=now,
        barred_until=barred_until,
        rests_until=max(now + wait, barred_until),
        error_template=error.template,
        error_values=error.values,
    )


def _take_turn(site: WordPressSite, client: Client, progress: Progress) -> None:
    if site.due_at <= timezone.now():
        _note(site, due_at=timezone.now() + POLL_EVERY)
        _poll(site, client, progress)
    undo_writes(site, client, progress, TURN_SECONDS)
    if site.writes_back:
        seen = last_tag_change()
        is_done = write_waiting(site, client, progress, TURN_SECONDS)
        _note(site, last_change=seen if is_done else 0)
    if not site.scan_route and site.scan_due_at <= timezone.now():
        pause = SCAN_EVERY * max(1, site.dataset.added / 10_000)
        _begin(site, "tags", scan_due_at=timezone.now() + pause)
    end = time.monotonic() + (TURN_SECONDS if site.writes_back else LONG_TURN_SECONDS)
    while site.scan_route and _scan(site, client, progress, end):
        if site.scan_route == "tags":
            _begin(site, "posts")
        else:
            _end_scan(site)


def _poll(site: WordPressSite, client: Client, progress: Progress) -> None:
    read_categories(site, client)
    if not site.has_archive:
        return
    changed: set[int] = set()
    # By date too, for the scheduled posts that have gone out.
    for query in ({"orderby": "modified"}, {"orderby": "date", "status": "publish"}):
        offset = 0
        for _ in range(POLL_PAGES):
            progress(0)
            page = client.posts(offset, order="desc", **query)
            found, offset = changed_ids(site, page.items), offset + page.size
            changed |= found
            if offset >= page.total or found.isdisjoint(post.id for post in page.items[-50:]):
                break
        else:
            _note(site, scan_due_at=timezone.now())
    read_posts(site, client, changed, progress)


def _begin(site: WordPressSite, route: str, **more: Any) -> None:
    _note(site, scan_route=route, scan_offset=0, scan_last_id=0, scan_total=0, **more)


def _scan(site: WordPressSite, client: Client, progress: Progress, end: float) -> bool:
    """True at the route's end. The next stretch is fetched while this one is stored."""
    fetch: Callable[[int], Page[Any]] = partial(client.terms, "tags")
    if site.scan_route == "posts":
        fetch = partial(client.posts, fields=SUMMARY if site.has_archive else WHOLE)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(_stretch, fetch, site.scan_offset, site.scan_total)
        while True:
            progress(0)
            items, offset, total = coming.result()
            is_last, goes_on = offset >= total, time.monotonic() < end
            if goes_on and not is_last:
                coming = pool.submit(_stretch, fetch, offset, total)
            last_id = max([site.scan_last_id, *items])
            span = Q(remote_id__gt=site.scan_last_id) & (
                Q() if is_last else Q(remote_id__lte=last_id)
            )
            _store(site, client, items, span, progress)
            _note(site, scan_offset=offset, scan_last_id=last_id, scan_total=total)
            if is_last or not goes_on:
                return is_last


def _stretch(fetch: Callable[[int], Page[Any]], offset: int, total: int) -> Stretch:
    items: dict[int, Any] = {}
    for _ in range(SCAN_PAGES):
        page = fetch(offset)
        items |= {item.id: item for item in page.items}
        # Deletions have moved that many rows to before this page.
        deleted = total - page.total if page.total else 0
        offset, total = max(offset - deleted, 0) if deleted > 0 else offset + page.size, page.total
        if offset >= total:
            break
    return Stretch(items, offset, total)


def _store(
    site: WordPressSite, client: Client, items: dict[int, Any], span: Q, progress: Progress
) -> None:
    """What we know in the span of ids, and the pages left out, is asked for by its id."""
    is_tags = site.scan_route == "tags"
    known = site.terms.filter(taxonomy="tags") if is_tags else site.posts.filter(withdrawn=False)
    missing = set(known.filter(span).values_list("remote_id", flat=True)) - items.keys()
    if is_tags:
        store_terms(site, "tags", items.values())
        read_terms(site, client, "tags", missing)
    elif site.has_archive:
        read_posts(site, client, missing | changed_ids(site, items.values()), progress)
    else:
        for posts in text_batches(items.values(), lambda post: len(post.content) // 4):
            take_in(site, client, posts, progress)


@transaction.atomic
def _end_scan(site: WordPressSite) -> None:
    if not site.has_archive:
        transaction.on_commit(refresh_statistics, robust=True)
        for field in site.fields.values():
            field.refresh_from_db()
        start_trainings(filter(can_train, site.fields.values()), site.dataset.user)
    _note(site, scan_route="", has_archive=True, unrecorded_since=None)
    if site.posts.filter(unsent=True).update(revision=None):
        _note(site, last_change=0)
