from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Router
from pydantic import BaseModel, Field

from classifier.api.base import Call, Id, In, Items, Page, Paged, Started, Text, about, project_for
from classifier.models import Feed, Label, LabelFeed, Role, Webhook
from classifier.queries.feeds import listed_feeds
from classifier.services import feeds, webhooks
from classifier.services.fetching import start_fetch

router = Router(tags=["Feeds and webhooks"])


class FeedSettings(In):
    name: Text = ""
    minutes: int = Field(default=15, ge=feeds.SHORTEST_MINUTES, le=feeds.LONGEST_MINUTES)
    fetches_articles: bool = False
    categories: dict[Text, Id | None] = Field(
        default={}, description="A label's id for a category."
    )


class NewFeed(FeedSettings):
    url: Text


class FeedChanges(FeedSettings):
    paused: bool = False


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


class NewWebhook(In):
    url: Text
    on_tags: bool = True
    on_live: bool = True


class WebhookChanges(NewWebhook):
    paused: bool = False


class WebhookOut(BaseModel):
    id: int
    url: str
    secret: str
    on_tags: bool
    on_live: bool
    paused: bool


class DeliveryOut(BaseModel):
    id: int
    message_id: str
    type: str
    state: str
    attempts: int
    error: str
    body: str
    created_at: datetime


class Address(BaseModel):
    url: str


def _out(feed: Feed) -> dict[str, Any]:
    more = {"name": feed.dataset.name, "paused": feed.state == Feed.State.PAUSED}
    return vars(feed) | more | {"dataset": feed.dataset_id, "error": feed.error}


def _feed(request: Call, slug: str, feed_id: int) -> Feed:
    return get_object_or_404(listed_feeds(project_for(request, slug, Role.ADMIN)), pk=feed_id)


def _webhook(request: Call, slug: str, webhook_id: int) -> Webhook:
    return get_object_or_404(project_for(request, slug, Role.ADMIN).webhooks, pk=webhook_id)


@router.get("/projects/{slug}/feeds", response=Items[FeedOut])
def list_feeds(request: Call, slug: str) -> dict[str, Any]:
    return {"items": list(map(_out, listed_feeds(project_for(request, slug, Role.ADMIN))))}


@router.post("/projects/{slug}/feeds", response={201: FeedOut})
def add_feed(request: Call, slug: str, body: NewFeed) -> dict[str, Any]:
    """An RSS or Atom address. The worker fetches it within seconds."""
    project = project_for(request, slug, Role.ADMIN)
    with about("url"):
        return _out(feeds.add_feed(project, request.auth.user, **dict(body)))


@router.put("/projects/{slug}/feeds/{id}", response=FeedOut)
def change_feed(request: Call, slug: str, id: int, body: FeedChanges) -> dict[str, Any]:
    feed = _feed(request, slug, id)
    with about("categories"):
        feeds.change_feed(feed, request.auth.user, **dict(body))
    return _out(feed)


@router.delete("/projects/{slug}/feeds/{id}", response={204: None})
def remove_feed(request: Call, slug: str, id: int) -> None:
    """Its documents stay."""
    feeds.remove_feed(_feed(request, slug, id), request.auth.user)


@router.post("/projects/{slug}/feeds/{id}/fetch", response={202: Started})
def fetch_feed(request: Call, slug: str, id: int) -> dict[str, int]:
    return {"job": start_fetch(_feed(request, slug, id)).pk}


@router.get("/projects/{slug}/webhooks", response=Items[WebhookOut])
def list_webhooks(request: Call, slug: str) -> dict[str, Any]:
    return {"items": list(project_for(request, slug, Role.ADMIN).webhooks.order_by("pk").values())}


@router.post("/projects/{slug}/webhooks", response={201: WebhookOut})
def add_webhook(request: Call, slug: str, body: NewWebhook) -> dict[str, Any]:
    project = project_for(request, slug, Role.ADMIN)
    with about("url"):
        return vars(webhooks.add_webhook(project, request.auth.user, **dict(body)))


@router.put("/projects/{slug}/webhooks/{id}", response=WebhookOut)
def change_webhook(request: Call, slug: str, id: int, body: WebhookChanges) -> dict[str, Any]:
    webhook = _webhook(request, slug, id)
    with about("url"):
        webhooks.change_webhook(webhook, request.auth.user, **dict(body))
    return vars(webhook) | dict(body)


@router.delete("/projects/{slug}/webhooks/{id}", response={204: None})
def remove_webhook(request: Call, slug: str, id: int) -> None:
    webhooks.remove_webhook(_webhook(request, slug, id), request.auth.user)


@router.get("/projects/{slug}/webhooks/{id}/deliveries", response=Page[DeliveryOut])
def list_deliveries(request: Call, slug: str, id: int, paging: Paged) -> dict[str, Any]:
    found, after = paging.of(_webhook(request, slug, id).deliveries.all())
    return {"items": [vars(one) | {"error": one.error} for one in found], "next": after}


@router.post("/projects/{slug}/webhooks/{id}/deliveries/{delivery}/resend", response={204: None})
def resend_delivery(request: Call, slug: str, id: int, delivery: int) -> None:
    webhook = _webhook(request, slug, id)
    get_object_or_404(webhook.deliveries, pk=delivery)
    webhooks.resend(webhook, webhook.deliveries.filter(pk=delivery))


@router.post("/projects/{slug}/labels/{id}/feed", response={201: Address})
def publish_label(request: Call, slug: str, id: int) -> dict[str, str]:
    """A secret address for the label's Atom feed. Any earlier one stops working."""
    label = get_object_or_404(Label.objects.active(project_for(request, slug, Role.ADMIN)), pk=id)
    secret = webhooks.publish_label(label, request.auth.user).secret
    return {"url": request.build_absolute_uri(reverse("label-feed", args=[secret]))}


@router.delete("/projects/{slug}/labels/{id}/feed", response={204: None})
def revoke_label_feed(request: Call, slug: str, id: Id) -> None:
    project = project_for(request, slug, Role.ADMIN)
    feed = get_object_or_404(LabelFeed, label__project=project, label__pk=id)
    webhooks.revoke_label_feed(feed, request.auth.user)
