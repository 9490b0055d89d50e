"""Connecting a WordPress site, and what an admin changes about it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from classifier.datasets.arriving_fields import is_up_for_naming
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.files.text import html_to_text, label_key
from classifier.files.wordpress import bare_address
from classifier.integrations.wordpress.client import Client, discover, seal
from classifier.integrations.wordpress.status import unverified_since_restore
from classifier.integrations.wordpress.syncing import SYNC
from classifier.integrations.wordpress.write_back import FILTERED
from classifier.jobs.queueing import cancel_job, start_job
from classifier.models import (
    Dataset,
    Event,
    Field,
    Job,
    Kind,
    Project,
    WordPressPost,
    WordPressSite,
    WordPressWrite,
)
from classifier.projects.fields import add_field, rename_field
from classifier.projects.lifecycle import MAX_NAME_LENGTH, create_project

State = WordPressWrite.State
MAX_USERNAME_LENGTH = 100


@dataclass(frozen=True)
class Login:
    """One that the site has accepted."""

    url: str
    name: str
    username: str
    sealed_password: str = field(repr=False)


def site_of(project: Project) -> WordPressSite | None:
    return WordPressSite.objects.connected().filter(dataset__project=project).first()


def sign_in(address: str, username: str, password: str) -> Login:
    """It waits for the site, so call it outside any transaction."""
    url, name = discover(address.strip())
    name = " ".join(html_to_text(name).replace("\0", "").split())[:MAX_NAME_LENGTH] or url
    return _checked(Login(url, name, username.strip(), seal(password)))


def _checked(login: Login) -> Login:
    site = WordPressSite(
        url=login.url, username=login.username, sealed_password=login.sealed_password
    )
    if not Client(site).may_edit_every_post():
        template = gettext_noop(
            "%(name)s cannot edit other people's posts. Connect as an Editor or an Administrator."
        )
        raise UserError(template, name=login.username)
    return login


@transaction.atomic
def connect(
    project: Project | None,
    user: User,
    login: Login,
    category_field: str = "categories",
    tag_field: str = "tags",
    takes_drafts: bool = False,
    takes_private: bool = False,
) -> WordPressSite:
    """With no project, one is made. A field that the project lacks is added."""
    project = project or create_project(login.name[:MAX_NAME_LENGTH], user)
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    if site_of(project):
        raise UserError(gettext_noop("This project has a WordPress site already."))
    earlier = WordPressSite.objects.filter(dataset__project=project).order_by("-pk")
    site = next((one for one in earlier if bare_address(one.url) == bare_address(login.url)), None)
    if not site:
        site = WordPressSite(
            category_field=_field(project, user, category_field, Kind.ONE),
            tag_field=_field(project, user, tag_field, Kind.KEYWORDS),
            dataset=project.datasets.create(
                name=login.name, kind=Dataset.Kind.WORDPRESS, state=Dataset.State.READY, user=user
            ),
        )
    site.url, site.username, site.sealed_password = login.url, login.username, login.sealed_password
    site.takes_drafts, site.takes_private, site.paused = takes_drafts, takes_private, False
    site.due_at = site.scan_due_at = site.rests_until = timezone.now()
    site.failures, site.error_template = 0, ""
    site.save()
    _record(site, user, gettext_noop("Connected the WordPress site %(name)s"))
    start_job(SYNC, project, None)
    return site


def _field(project: Project, user: User, name: str, kind: Kind) -> Field:
    fields = list(project.fields.all())
    for named in (one for one in fields if label_key(one.name) == label_key(name)):
        if named.takes_keywords != (kind == Kind.KEYWORDS):
            template = gettext_noop(
                "Tags need a field of keywords, and categories one of labels. “%(name)s” is not."
            )
            raise UserError(template, name=named.name)
        return named
    first = fields[0]
    if kind == Kind.KEYWORDS or first.takes_keywords or not is_up_for_naming(first):
        return add_field(project, user, name, kind)
    rename_field(first, user, name)
    return first


def change_site(site: WordPressSite, user: User, **asked: bool) -> None:
    """`takes_drafts`, `takes_private`, `paused`, `writes_back` and `creates_terms`."""
    changes: dict[str, Any] = {k: value for k, value in asked.items() if value != getattr(site, k)}
    if not changes:
        return
    with transaction.atomic():
        if changes.get("writes_back") and site.writes.filter(state=State.UNDOING).exists():
            raise UserError(gettext_noop("Wait until the undo has ended."))
        if changes.keys() & {"takes_drafts", "takes_private"}:
            changes["scan_due_at"] = timezone.now()
        if changes.keys() & {"writes_back", "creates_terms"}:
            site.posts.filter(unsent=True).update(revision=None)
        template = gettext_noop("Changed the settings of the WordPress site %(name)s")
        if "writes_back" in changes:
            on = gettext_noop("Turned on writing tags to %(name)s")
            off = gettext_noop("Turned off writing tags to %(name)s")
            template = on if changes["writes_back"] else off
        _record(site, user, template)
        _save_and_wake(site, **changes)


def check_may_write(site: WordPressSite) -> None:
    """Early word, before write-back is turned on. It waits for the site."""
    row = site.posts.filter(withdrawn=False).last()
    if row and not site.dataset.project.outbound_paused:
        post = Client(site).post(row.remote_id)
        if post and not post.saves_unfiltered:
            raise UserError(FILTERED, name=site.username)


def change_login(site: WordPressSite, user: User, username: str, password: str) -> None:
    login = _checked(Login(site.url, "", username.strip(), seal(password)))
    with transaction.atomic():
        _record(site, user, gettext_noop("Changed the password for the WordPress site %(name)s"))
        secret = {"username": login.username, "sealed_password": login.sealed_password}
        _save_and_wake(site, **secret, failures=0, error_template="")


@transaction.atomic
def start_undo(site: WordPressSite, user: User, since: datetime | None = None) -> int:
    """Turn write-back off, and count the posts that the worker will put back."""
    writes = site.writes.filter(state__in=[State.WRITTEN, State.SENDING])
    writes = writes.filter(created_at__gte=since) if since else writes
    if not (posts := writes.values("post").distinct().count()):
        raise UserError(gettext_noop("Nothing that was written in that time can be undone."))
    writes.update(state=State.UNDOING, error_template="")
    template = gettext_noop("Asked to undo what was written to %(name)s, and turned writing off")
    _record(site, user, template)
    _save_and_wake(site, writes_back=False)
    return posts


@transaction.atomic
def trust_unverified(site: WordPressSite, user: User) -> int:
    """Take the terms that a restore left unverified for people's, and count their posts."""
    if site.unrecorded_since:
        raise UserError(gettext_noop("Wait until the site has been read again."))
    writes = list(unverified_since_restore(site).select_related("post"))
    if not writes:
        raise UserError(gettext_noop("No post has unverified categories or tags."))
    rows = {write.post_id: write.post for write in writes}
    # As if they had not been read yet, so that the scan finds them changed.
    for write in writes:
        rows[write.post_id].terms[write.taxonomy] = write.old_terms
    WordPressPost.objects.bulk_update(rows.values(), ["terms"], batch_size=500)
    site.writes.filter(pk__among=[write.pk for write in writes]).delete()
    template = gettext_noop("Took the unverified categories and tags in %(name)s for people's")
    _record(site, user, template)
    _save_and_wake(site, scan_due_at=timezone.now())
    return len(rows)


@transaction.atomic
def disconnect(site: WordPressSite, user: User) -> None:
    """The password goes, and the documents stay."""
    WordPressSite.objects.filter(pk=site.pk).update(sealed_password="", writes_back=False)
    site.writes.filter(state=State.UNDOING).update(state=State.WRITTEN)
    for job in site.dataset.project.jobs.filter(kind=SYNC.name, state__in=Job.OPEN):
        cancel_job(job)
    _record(site, user, gettext_noop("Disconnected the WordPress site %(name)s"))


def _save_and_wake(site: WordPressSite, **changes: Any) -> None:
    changes |= dict.fromkeys(["due_at", "rests_until"], max(timezone.now(), site.barred_until))
    WordPressSite.objects.connected().filter(pk=site.pk).update(**changes)
    vars(site).update(changes)


def _record(site: WordPressSite, user: User, template: str) -> None:
    record(site.dataset.project, user, Event.Kind.SETTINGS, template, name=site.dataset.name)
