from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Router
from pydantic import BaseModel, Field

from classifier.api.base import Call, Id, In, Items, Started, Text, about, project_for
from classifier.integrations import feeds
from classifier.integrations.feeds import listed_feeds
from classifier.integrations.fetching import start_fetch
from classifier.models import Feed, Role

router = Router(tags=["Feeds in"])


class FeedSettings(In):
    name: Text = ""
    minutes: int = Field(default=15, ge=feeds.SHORTEST_MINUTES, le=feeds.LONGEST_MINUTES)
    fetches_articles: bool = False
    categories: dict[Text, Id | None] = Field(
        default={}, description="The id of a label of any field, for a category."
    )


class NewFeed(FeedSettings):
    url: Text


class FeedChanges(FeedSettings):
    paused: bool = False


class Address(In):
    url: Text


class Entry(BaseModel):
    title: str
    text: str
    link: str
    date: datetime | None
    categories: list[str]


class FeedPreview(BaseModel):
    title: str
    entries: list[Entry]


class FeedOut(BaseModel):
    id: int
    dataset: int
    url: str
    name: str
    minutes: int
    fetches_articles: bool
    categories: dict[str, int | None]
    paused: bool
    succeeded_at: datetime | None
    failed_at: datetime | None
    error: str


def _out(feed: Feed) -> dict[str, Any]:
    more = {"name": feed.dataset.name, "paused": feed.state == Feed.State.PAUSED}
    return vars(feed) | more | {"dataset": feed.dataset_id, "error": feed.error}


def _feed(request: Call, slug: str, feed_id: int) -> Feed:
    return get_object_or_404(listed_feeds(project_for(request, slug, Role.ADMIN)), pk=feed_id)


@router.get("/projects/{slug}/feeds", response=Items[FeedOut])
def list_feeds(request: Call, slug: str) -> dict[str, Any]:
    return {"items": list(map(_out, listed_feeds(project_for(request, slug, Role.ADMIN))))}


@router.post("/projects/{slug}/feed-previews", response=FeedPreview)
def preview_feed(request: Call, slug: str, body: Address) -> dict[str, Any]:
    """What the address holds now. Nothing is stored."""
    project_for(request, slug, Role.ADMIN, starts_job=True)
    with about("url"):
        title, rows = feeds.preview_feed(body.url)
    entries = [
        {name: getattr(row, name) for name in ("title", "text", "link", "date")}
        | {"categories": row.labels}
        for row in rows
        if not row.problem
    ]
    return {"title": title, "entries": entries}


@router.post("/projects/{slug}/feeds", response={201: FeedOut})
def add_feed(request: Call, slug: str, body: NewFeed) -> dict[str, Any]:
    """An RSS or Atom address. The worker fetches it within seconds."""
    project = project_for(request, slug, Role.ADMIN)
    with about("categories"):
        feeds.check_categories(project, body.categories)
    with about("url"):
        return _out(feeds.add_feed(project, request.auth.user, **dict(body)))


@router.patch("/projects/{slug}/feeds/{id}", response=FeedOut)
def change_feed(request: Call, slug: str, id: int, body: FeedChanges) -> dict[str, Any]:
    """What is left out stays as it is."""
    feed = _feed(request, slug, id)
    # `change_feed` adds categories to those that the feed has.
    present: dict[str, Any] = _out(feed) | {"categories": {}}
    changes = {name: present[name] for name in FeedChanges.model_fields}
    with about("categories"):
        feeds.change_feed(feed, request.auth.user, **changes | body.model_dump(exclude_unset=True))
    return _out(feed)


@router.delete("/projects/{slug}/feeds/{id}", response={204: None})
def remove_feed(request: Call, slug: str, id: int) -> None:
    """Its documents stay."""
    feeds.remove_feed(_feed(request, slug, id), request.auth.user)


@router.post("/projects/{slug}/feeds/{id}/fetch", response={202: Started})
def fetch_feed(request: Call, slug: str, id: int) -> dict[str, int]:
    """The job's result has the `error`, if the feed gave one."""
    project = project_for(request, slug, Role.ADMIN, starts_job=True)
    return {"job": start_fetch(get_object_or_404(listed_feeds(project), pk=id)).pk}
