"""Writing tags to posts, and undoing that.

The REST API has no conditional update. So each post is read just before its write, and if its
terms are not those that we knew, they are taken in and nothing is written. The write itself tells
what it replaced. If a person saved in between, their terms are put back at once.
"""

import time
from collections.abc import Mapping

from django.db import transaction
from django.db.models import OuterRef, Subquery

from classifier.bulk import batches
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.integrations.wordpress.client import Client, Refused, RemotePost, Saved
from classifier.integrations.wordpress.differences import Difference, differences, waiting_posts
from classifier.integrations.wordpress.posts import is_wanted, note_terms, read_posts, take_in
from classifier.integrations.wordpress.terms import create_term, meanings
from classifier.jobs.runner import Progress, Stopped
from classifier.models import (
    Document,
    Event,
    TagChange,
    WordPressPost,
    WordPressSite,
    WordPressWrite,
)

State = WordPressWrite.State
TURN_POSTS = 2000
REVERTING_SECONDS = 5
FILTERED = gettext_noop(
    "WordPress would strip embeds from a post's text when %(name)s saves it, so nothing is "
    "written. Connect as a user with the unfiltered_html capability."
)
DUE = gettext_noop(
    "The post is due, and a save would publish it. Nothing is written until it is out."
)


def write_waiting(site: WordPressSite, client: Client, progress: Progress, seconds: float) -> bool:
    """The latest change first, so that no editor waits behind the model. True if none is left."""
    changes = TagChange.objects.filter(document=OuterRef("document_id")).order_by("-pk")
    waiting = waiting_posts(site).annotate(change=Subquery(changes.values("pk")[:1]))
    latest = list(waiting.order_by("-change")[:TURN_POSTS])
    # The clock starts here: on a very large site the query above may take a whole turn.
    end = time.monotonic() + seconds
    for rows in batches(latest, 100):
        # Read before the tags, so that a change in between is looked at again.
        documents = Document.objects.filter(pk__among=[row.document_id for row in rows])
        revisions = dict(documents.values_list("pk", "revision"))
        differing = {one.row.pk for one in differences(site, rows)}
        with transaction.atomic():
            for row in rows:
                if row.pk not in differing:
                    _settle(row, revisions.get(row.document_id), unsent=False)
        for row in (row for row in rows if row.pk in differing):
            if time.monotonic() > end or not _may_go_on(site, progress) or not site.writes_back:
                return False
            _write(site, client, row, revisions.get(row.document_id), progress)
    return not latest or not waiting_posts(site).exists()


def undo_writes(site: WordPressSite, client: Client, progress: Progress, seconds: float) -> None:
    """The newest first, each only if the post still has what it wrote."""
    end = time.monotonic() + seconds
    asked = site.writes.filter(state__in=WordPressWrite.TO_PUT_BACK)
    asked = asked.select_related("post").order_by("-pk")
    while (write := asked.first()) and time.monotonic() < end and _may_go_on(site, progress):
        try:
            _undo(site, client, write, progress)
        except Refused as refusal:
            if refusal.concerns_the_site:
                raise
            _note_error([write], refusal, State.WRITTEN)


def _may_go_on(site: WordPressSite, progress: Progress) -> bool:
    progress(0)
    site.refresh_from_db(fields=["paused", "writes_back", "creates_terms", "sealed_password"])
    return bool(site.sealed_password) and not site.paused


def _write(
    site: WordPressSite,
    client: Client,
    row: WordPressPost,
    revision: int | None,
    progress: Progress,
) -> None:
    found, writes = differences(site, [row]), []
    try:
        if site.creates_terms and any(one.lacking for one in found):
            for one in found:
                for label in one.lacking:
                    create_term(site, client, one.taxonomy, label)
            found = differences(site, [row])
        if changes := [one for one in found if one.changes_terms]:
            post = client.post(row.remote_id)
            if not post or not is_wanted(site, post) or post.terms != row.terms:
                # The row still waits, and its next turn starts from what the site has.
                take_in(
                    site, client, [post] if post else [], progress, [] if post else [row.remote_id]
                )
                return
            if not post.saves_unfiltered:
                _turn_off(site)
                return
            writes = _note_writes(row, changes, progress)
            if post.is_due:
                _note_error(writes, UserError(DUE), State.FAILED)
                _settle(row, revision, unsent=True)
                return
            saved = _send(client, post, {w.taxonomy: w.new_terms for w in writes})
            if not _confirm(site, row, writes, saved):
                undo_writes(site, client, progress, REVERTING_SECONDS)
                return
    except Refused as refusal:
        if refusal.concerns_the_site:
            raise
        _note_error(writes or _note_writes(row, found, progress), refusal, State.FAILED)
        _settle(row, revision, unsent=True)
    else:
        _settle(row, revision, unsent=any(one.lacking for one in found))


def _send(client: Client, post: RemotePost, terms: dict[str, list[int]]) -> Saved:
    """Any save gives a post without a category the site's default, which is no person's choice."""
    none: dict[str, list[int]] = {} if post.categories else {"categories": []}
    saved = client.set_terms(post.id, none | terms)
    return saved._replace(before=saved.before and saved.before | none)


def _settle(row: WordPressPost, revision: int | None, *, unsent: bool) -> None:
    WordPressPost.objects.filter(pk=row.pk).update(revision=revision, unsent=unsent)


@transaction.atomic
def _note_writes(
    row: WordPressPost, changes: list[Difference], progress: Progress
) -> list[WordPressWrite]:
    """A second try of the same write takes the first one's place."""
    progress.hold()
    # Locked, so that an undo that is asked for now sees this write.
    if not WordPressSite.objects.select_for_update(no_key=True).get(pk=row.site_id).writes_back:
        raise Stopped
    unconfirmed = list(row.writes.filter(state__in=WordPressWrite.UNCONFIRMED))
    writes = []
    for one in changes:
        for earlier in unconfirmed:
            if (earlier.taxonomy, earlier.new_terms) == (one.taxonomy, one.new_terms):
                earlier.delete()
        values = {"old_terms": row.terms[one.taxonomy], "new_terms": one.new_terms}
        writes.append(
            row.writes.create(
                site_id=row.site_id, taxonomy=one.taxonomy, origin=one.origin, **values
            )
        )
    return writes


@transaction.atomic
def _confirm(
    site: WordPressSite, row: WordPressPost, writes: list[WordPressWrite], saved: Saved
) -> bool:
    """False if any of them overwrote a person's save."""
    overwrote = False
    for write in writes:
        own = row.writes.filter(pk=write.pk)
        # A plug-in may have added to them.
        own.update(new_terms=saved.post.terms[write.taxonomy])
        own.filter(state=State.SENDING).update(state=State.WRITTEN)
        overwrote |= _gives_way(write, write.old_terms, saved)
        earlier = row.writes.filter(taxonomy=write.taxonomy)
        earlier.filter(state__in=WordPressWrite.UNCONFIRMED).delete()
        earlier.filter(state=State.UNVERIFIED).update(state=State.SUPERSEDED)
    _note_saved(site, row, {write.taxonomy: write.new_terms for write in writes}, saved.post)
    return not overwrote


def _gives_way(write: WordPressWrite, expected: list[int], saved: Saved) -> bool:
    """If a person saved other terms just before us, the write is marked to put theirs back."""
    if not saved.before or (theirs := saved.before[write.taxonomy]) == expected:
        return False
    own, ours = WordPressWrite.objects.filter(pk=write.pk), saved.post.terms[write.taxonomy]
    own.update(state=State.REVERTING, old_terms=theirs, new_terms=ours)
    return True


def _note_saved(
    site: WordPressSite, row: WordPressPost, sent: Mapping[str, list[int]], saved: RemotePost
) -> None:
    now = row.terms | {taxonomy: saved.terms[taxonomy] for taxonomy in sent}
    row.unmapped += [pk for taxonomy in sent for pk in now[taxonomy] if pk not in sent[taxonomy]]
    note_terms(row, now, meanings(site, [pk for ids in now.values() for pk in ids]))
    row.save(update_fields=["terms", "unmapped"])


def _note_error(writes: list[WordPressWrite], error: UserError, state: str) -> None:
    noted = WordPressWrite.objects.filter(pk__in=[write.pk for write in writes])
    noted.update(state=state, error_template=error.template, error_values=error.values)


@transaction.atomic
def _turn_off(site: WordPressSite) -> None:
    WordPressSite.objects.filter(pk=site.pk).update(writes_back=False)
    record(site.dataset.project, None, Event.Kind.SETTINGS, FILTERED, name=site.username)


def _undo(site: WordPressSite, client: Client, write: WordPressWrite, progress: Progress) -> None:
    row, taxonomy = write.post, write.taxonomy
    own = row.writes.filter(pk=write.pk)
    post = client.post(row.remote_id)
    if not post or post.terms[taxonomy] not in (write.new_terms, write.old_terms):
        own.update(state=State.SUPERSEDED)
        return
    saved = Saved(None, post)
    if post.terms[taxonomy] != write.old_terms:
        if post.is_due or not post.saves_unfiltered:
            error = UserError(DUE) if post.is_due else UserError(FILTERED, name=site.username)
            _note_error([write], error, State.WRITTEN)
            return
        saved = _send(client, post, {taxonomy: write.old_terms})
    if _gives_way(write, write.new_terms, saved):
        return
    if write.state == State.REVERTING:
        # The terms are a person's, so they are taken in like any change.
        own.update(state=State.SUPERSEDED)
        read_posts(site, client, [row.remote_id], progress)
        return
    with transaction.atomic():
        own.update(state=State.UNDONE, error_template="")
        _note_saved(site, row, {taxonomy: write.old_terms}, saved.post)
        _settle(row, None, unsent=False)
