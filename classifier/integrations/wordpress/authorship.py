"""Who set the terms that a post has: a person, or nbweb.

WordPress keeps no record of that, so our own record of writes decides. Where it may have a gap,
terms are *unverified*: they do not become tags, and only a person's tags are written over them.
"""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from classifier.files.wordpress import bare_address
from classifier.integrations.wordpress.client import RemotePost
from classifier.models import TagChange, WordPressPost, WordPressSite, WordPressWrite
from classifier.models.documents import AUTOMATIC

State = WordPressWrite.State
# How far the site's clock may be behind ours.
CLOCK_ERROR = timedelta(hours=1)


def confirm_own_write(row: WordPressPost, taxonomy: str, now: list[int]) -> bool:
    """Whether these terms come from a write, or an undo, whose answer never reached us."""
    writes = row.writes.filter(taxonomy=taxonomy).order_by("-pk")
    leaving = writes.filter(state__in=WordPressWrite.TO_PUT_BACK).first()
    if leaving and leaving.state == State.UNDOING and leaving.old_terms == now:
        return bool(writes.filter(pk=leaving.pk).update(state=State.UNDONE))
    if leaving and leaving.new_terms == now:
        return True
    unconfirmed = writes.filter(state__in=WordPressWrite.UNCONFIRMED)
    for write in unconfirmed:
        if write.new_terms == now:
            # The document may have changed again since.
            WordPressPost.objects.filter(pk=row.pk).update(revision=None)
            return bool(writes.filter(pk=write.pk).update(state=State.WRITTEN, error_template=""))
    return False


def unverified_origins(
    site: WordPressSite, posts: Collection[RemotePost]
) -> dict[tuple[int, str], str]:
    """By post and taxonomy: where terms that are new to this project may not be a person's."""
    found = {}
    if since := site.unrecorded_since:
        # Each write moves the post's time of change.
        saved = (post for post in posts if not post.saved_at or post.saved_at > since - CLOCK_ERROR)
        found = {(post.id, key): WordPressWrite.UNKNOWN for post in saved for key in post.terms}
    others = WordPressSite.objects.exclude(pk=site.pk).values_list("pk", "url")
    if same := [pk for pk, url in others if bare_address(url) == bare_address(site.url)]:
        terms = {post.id: post.terms for post in posts}
        rows = WordPressPost.objects.filter(site__in=same, remote_id__among=terms)
        writes = WordPressWrite.objects.filter(post__in=rows, origin__in=AUTOMATIC)
        standing = writes.exclude(state__in=[State.SUPERSEDED, State.UNVERIFIED])
        columns = ("post__remote_id", "taxonomy", "new_terms", "origin")
        for pk, taxonomy, written, origin in standing.values_list(*columns):
            if terms[pk][taxonomy] == written:
                found[pk, taxonomy] = origin
    return found


def note_unverified(row: WordPressPost, taxonomy: str, now: list[int], origin: str) -> None:
    terms = {"old_terms": row.terms[taxonomy], "new_terms": now}
    row.writes.create(
        site_id=row.site_id, taxonomy=taxonomy, origin=origin, state=State.UNVERIFIED, **terms
    )


def unverified(site: WordPressSite) -> QuerySet[WordPressWrite]:
    """Less those whose documents a person has tagged here since."""
    later = TagChange.objects.decisions().filter(
        document=OuterRef("post__document_id"), event__created_at__gt=OuterRef("created_at")
    )
    undecided = Q()
    for taxonomy, field in site.fields.items():
        undecided |= Q(~Exists(later.filter(field=field)), taxonomy=taxonomy)
    return site.writes.filter(undecided, state=State.UNVERIFIED)


def note_restore() -> None:
    """Writing back may have been turned on after the backup, so this holds for every site."""
    for site in WordPressSite.objects.connected():
        since = site.unrecorded_since or site.succeeded_at or site.dataset.created_at
        site.unrecorded_since, site.scan_route, site.scan_due_at = since, "", timezone.now()
        site.save(update_fields=["unrecorded_since", "scan_route", "scan_due_at"])
