from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Router
from pydantic import BaseModel, Field

from classifier.api.base import (
    Call,
    Id,
    In,
    Items,
    Page,
    Paged,
    Text,
    about,
    field_for,
    project_for,
)
from classifier.integrations import webhooks
from classifier.models import Label, LabelFeed, Role, Webhook

router = Router(tags=["Tags out"])


class NewWebhook(In):
    url: Text
    on_tags: bool = True
    on_live: bool = True


class WebhookChanges(In):
    url: Text | None = None
    on_tags: bool | None = None
    on_live: bool | None = None
    paused: bool | None = None


class WebhookOut(BaseModel):
    id: int
    url: str
    secret: str
    on_tags: bool
    on_live: bool
    paused: bool
    failures: int = Field(description="Tries in a row that have failed. 0 if the last one arrived.")


class DeliveryOut(BaseModel):
    id: int
    message_id: str
    type: str
    state: str
    attempts: int
    error: str
    body: str
    created_at: datetime


class LabelFeedOut(BaseModel):
    label: int
    url: str


def _webhook(request: Call, slug: str, webhook_id: int) -> Webhook:
    return get_object_or_404(project_for(request, slug, Role.ADMIN).webhooks, pk=webhook_id)


def _label_feed(request: Call, feed: LabelFeed) -> dict[str, Any]:
    url = request.build_absolute_uri(reverse("label-feed", args=[feed.secret]))
    return {"label": feed.label_id, "url": url}


@router.get("/projects/{slug}/webhooks", response=Items[WebhookOut])
def list_webhooks(request: Call, slug: str) -> dict[str, Any]:
    return {"items": list(project_for(request, slug, Role.ADMIN).webhooks.order_by("pk").values())}


@router.post("/projects/{slug}/webhooks", response={201: WebhookOut})
def add_webhook(request: Call, slug: str, body: NewWebhook) -> dict[str, Any]:
    project = project_for(request, slug, Role.ADMIN)
    with about("url"):
        return vars(webhooks.add_webhook(project, request.auth.user, **dict(body)))


@router.patch("/projects/{slug}/webhooks/{id}", response=WebhookOut)
def change_webhook(request: Call, slug: str, id: int, body: WebhookChanges) -> dict[str, Any]:
    webhook = _webhook(request, slug, id)
    changes = {name: getattr(webhook, name) for name in WebhookChanges.model_fields} | body.given()
    with about("url"):
        webhooks.change_webhook(webhook, request.auth.user, **changes)
    webhook.refresh_from_db()
    return vars(webhook)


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
    webhooks.resend(webhook, get_object_or_404(webhook.deliveries, pk=delivery).pk)


@router.post("/projects/{slug}/webhooks/{id}/resend", response={204: None})
def resend_undelivered(request: Call, slug: str, id: int) -> None:
    """Every message that has failed or is waiting, now."""
    webhooks.resend(_webhook(request, slug, id))


@router.post("/projects/{slug}/webhooks/{id}/test", response={204: None})
def send_test_message(request: Call, slug: str, id: int) -> None:
    webhooks.send_test(_webhook(request, slug, id))


@router.get("/projects/{slug}/label-feeds", response=Items[LabelFeedOut])
def list_label_feeds(request: Call, slug: str) -> dict[str, Any]:
    feeds = LabelFeed.objects.filter(label__field__project=project_for(request, slug, Role.ADMIN))
    return {"items": [_label_feed(request, feed) for feed in feeds.order_by("pk")]}


@router.post("/projects/{slug}/labels/{id}/feed", response={201: LabelFeedOut})
def publish_label(request: Call, slug: str, id: int) -> dict[str, Any]:
    """A secret address for the label's Atom feed. Any earlier one stops working."""
    label = get_object_or_404(Label.objects.active(field_for(request, slug, Role.ADMIN)), pk=id)
    return _label_feed(request, webhooks.publish_label(label, request.auth.user))


@router.delete("/projects/{slug}/labels/{id}/feed", response={204: None})
def revoke_label_feed(request: Call, slug: str, id: Id) -> None:
    project = project_for(request, slug, Role.ADMIN)
    feed = get_object_or_404(LabelFeed, label__field__project=project, label__pk=id)
    webhooks.revoke_label_feed(feed, request.auth.user)
