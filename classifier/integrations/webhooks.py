"""Setting up the ways out: webhooks, and a feed for each label."""

import base64
import secrets
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.documents.paging import document_page
from classifier.errors import gettext_noop
from classifier.events import record
from classifier.integrations import outbound
from classifier.models import (
    Delivery,
    Document,
    Event,
    Label,
    LabelFeed,
    Project,
    TagChange,
    Webhook,
)
from classifier.projects.announcing import announce_test

ENTRIES = 100
RECENT_CHANGES = 2000


def add_webhook(
    project: Project, user: User, url: str, on_tags: bool = True, on_live: bool = True
) -> Webhook:
    outbound.refuse_private(url)
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    with transaction.atomic():
        _record(project, user, gettext_noop("Added a webhook to %(host)s"), url)
        return project.webhooks.create(url=url, secret=secret, on_tags=on_tags, on_live=on_live)


def change_webhook(
    webhook: Webhook, user: User, url: str, on_tags: bool, on_live: bool, paused: bool
) -> None:
    """Writes only what differs, since others may save while the address is looked up."""
    asked: dict[str, Any] = {"on_tags": on_tags, "on_live": on_live, "paused": paused}
    changes = {name: value for name, value in asked.items() if value != getattr(webhook, name)}
    if url != webhook.url:
        outbound.refuse_private(url)
        changes |= {"url": url, "failures": 0}
    with transaction.atomic():
        _record(webhook.project, user, gettext_noop("Changed the webhook to %(host)s"), url)
        Webhook.objects.filter(pk=webhook.pk).update(**changes)
        _end_rest(webhook)


@transaction.atomic
def remove_webhook(webhook: Webhook, user: User) -> None:
    _record(webhook.project, user, gettext_noop("Removed the webhook to %(host)s"), webhook.url)
    webhook.delete()


@transaction.atomic
def send_test(webhook: Webhook) -> None:
    announce_test(webhook)
    _end_rest(webhook)


@transaction.atomic
def resend(webhook: Webhook, delivery_id: int | None = None) -> None:
    """One delivery, or all that have not arrived."""
    which = ~Q(state=Delivery.State.DELIVERED) if delivery_id is None else Q(pk=delivery_id)
    _end_rest(webhook)
    webhook.deliveries.filter(which).update(
        state=Delivery.State.PENDING, attempts=0, due_at=timezone.now()
    )


@transaction.atomic
def resume_outbound(project: Project, user: User) -> None:
    if Project.objects.filter(pk=project.pk, outbound_paused=True).update(outbound_paused=False):
        template = gettext_noop("Resumed the feeds and webhooks after a restore")
        record(project, user, Event.Kind.SETTINGS, template)


@transaction.atomic
def publish_label(label: Label, user: User) -> LabelFeed:
    """Give the label a new secret address. Any earlier one stops working."""
    template = gettext_noop("Made a feed address for the label “%(name)s”")
    record(label.field, user, Event.Kind.SETTINGS, template, name=label.name)
    fields = {"secret": secrets.token_urlsafe(24), "created_at": timezone.now()}
    return LabelFeed.objects.update_or_create(label=label, defaults=fields)[0]


@transaction.atomic
def revoke_label_feed(feed: LabelFeed, user: User) -> None:
    template = gettext_noop("Revoked the feed address of the label “%(name)s”")
    record(feed.label.field, user, Event.Kind.SETTINGS, template, name=feed.label.name)
    feed.delete()


def _end_rest(webhook: Webhook) -> None:
    Webhook.objects.filter(pk=webhook.pk).update(rests_until=timezone.now())


def _record(project: Project, user: User, template: str, url: str) -> None:
    # The rest of an address may be a secret, and viewers read the history.
    record(project, user, Event.Kind.SETTINGS, template, host=outbound.checked_url(url).host or "")


def listed_webhooks(project: Project) -> QuerySet[Webhook]:
    return project.webhooks.order_by("pk").annotate(
        pending=Count("deliveries", filter=Q(deliveries__state="pending")),
        failed=Count("deliveries", filter=Q(deliveries__state="failed")),
    )


def latest_tagged(label: Label) -> list[Document]:
    """The documents that last got this label, or one under it.

    Only the newest documents and the newest changes are sorted, whatever the project's size.
    """
    field, of_label = label.field, DocumentFilter(label=label.pk)
    changes = TagChange.objects.filter(event__project=field.project).order_by("-pk")[
        :RECENT_CHANGES
    ]
    ids = document_page(field, of_label, ENTRIES).ids
    ids += changes.values_list("document_id", flat=True)
    documents = filtered_documents(field, of_label).filter(pk__in=ids)
    return list(documents.order_by(Coalesce("tagged_at", "created_at").desc(), "-pk")[:ENTRIES])
