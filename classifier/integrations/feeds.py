"""Adding, changing and removing the feeds that bring documents."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.integrations import outbound
from classifier.models import Dataset, Event, Feed, Label, Project

if TYPE_CHECKING:
    from classifier.files.feeds import Feed as Contents


SHORTEST_MINUTES = 1
LONGEST_MINUTES = 7 * 24 * 60


def preview_feed(url: str) -> "Contents":
    return contents_of(outbound.request(url))


def contents_of(reply: outbound.Reply) -> "Contents":
    from classifier.files.feeds import parse_feed

    reply.require_success()
    parts = outbound.checked_url(reply.url)
    # Links are shown to every member, so they must not inherit the address's password.
    base_url = parts._replace(auth=None).url
    return parse_feed(
        reply.content, parts.host or "", reply.headers.get("Content-Type", ""), base_url
    )


@transaction.atomic
def add_feed(
    project: Project,
    user: User,
    url: str,
    name: str,
    minutes: int,
    fetches_articles: bool,
    categories: Mapping[str, int | None],
) -> Feed:
    host = outbound.checked_url(url).host or ""
    # Without the lock, two requests at once would add the feed, and all its entries, twice.
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    if listed_feeds(project).filter(url=url).exists():
        raise UserError(gettext_noop("This project has that feed already."))
    earlier = Feed.objects.filter(dataset__project=project, dataset__state=Dataset.State.READY)
    feed = earlier.filter(url=url).first() or Feed(
        url=url,
        dataset=project.datasets.create(
            kind=Dataset.Kind.FEED, state=Dataset.State.READY, user=user
        ),
    )
    _save(feed, name or host, minutes, fetches_articles, categories, paused=False)
    template = gettext_noop("Added the feed “%(name)s”")
    record(project, user, Event.Kind.DATASETS, template, name=feed.dataset.name)
    return feed


@transaction.atomic
def change_feed(
    feed: Feed,
    user: User,
    name: str,
    minutes: int,
    fetches_articles: bool,
    categories: Mapping[str, int | None],
    paused: bool,
) -> None:
    _save(feed, name or feed.dataset.name, minutes, fetches_articles, categories, paused)
    template = gettext_noop("Changed the feed “%(name)s”")
    record(feed.dataset.project, user, Event.Kind.DATASETS, template, name=feed.dataset.name)


@transaction.atomic
def remove_feed(feed: Feed, user: User) -> None:
    """Its documents stay."""
    Feed.objects.filter(pk=feed.pk).update(state=Feed.State.REMOVED)
    template = gettext_noop("Removed the feed “%(name)s”")
    record(feed.dataset.project, user, Event.Kind.DATASETS, template, name=feed.dataset.name)


def active_labels(project: Project) -> QuerySet[Label]:
    """Those of every field, the first field's first."""
    labels = Label.objects.filter(field__project=project, pending_in=None, merged_into=None)
    return labels.filter(retired=False).select_related("field").order_by("field__number", "pk")


def category_labels(project: Project, categories: Mapping[str, int | None]) -> dict[str, Label]:
    """Today's label for each category that has one in use."""
    ids = Label.objects.filter(pk__among=[pk for pk in categories.values() if pk])
    today = {pk: target or pk for pk, target in ids.values_list("pk", "merged_into")}
    labels = active_labels(project).in_bulk(today.values())
    found = {name: labels.get(today.get(pk or 0, 0)) for name, pk in categories.items()}
    return {name: label for name, label in found.items() if label}


def check_categories(project: Project, categories: Mapping[str, int | None]) -> None:
    label_ids = {pk for pk in categories.values() if pk is not None}
    if active_labels(project).filter(pk__in=label_ids).count() < len(label_ids):
        raise UserError(gettext_noop("That label was retired or merged. Pick another."))


def _save(
    feed: Feed,
    name: str,
    minutes: int,
    fetches_articles: bool,
    categories: Mapping[str, int | None],
    paused: bool,
) -> None:
    check_categories(feed.dataset.project, categories)
    feed.dataset.name = name[:300]
    feed.dataset.save(update_fields=["name"])
    feed.state = Feed.State.PAUSED if paused else Feed.State.ACTIVE
    feed.minutes, feed.fetches_articles = minutes, fetches_articles
    feed.categories = feed.categories | dict(categories)
    # Read it whole again soon, so that the entries still in it follow the new settings.
    feed.etag = feed.last_modified = ""
    feed.due_at = max(timezone.now(), feed.barred_until)
    feed.save()


def listed_feeds(project: Project) -> QuerySet[Feed]:
    feeds = Feed.objects.filter(dataset__project=project, dataset__state=Dataset.State.READY)
    return feeds.exclude(state=Feed.State.REMOVED).select_related("dataset").order_by("pk")
