"""Sending webhooks, at least once, as the Standard Webhooks specification says."""

import base64
import hmac
import random
import time
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from classifier.errors import UserError
from classifier.integrations import outbound
from classifier.jobs.queueing import JobKind, start_job
from classifier.jobs.runner import Progress
from classifier.models import Delivery, Job, Webhook

# The specification's schedule, in seconds: ten tries over three days.
RETRY_SECONDS = [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400]
LONGEST_REST_SECONDS = 300
TURN_SECONDS = 20
LOG_KEPT = timedelta(days=30)
GONE = 410
OVERLOADED = (429, 502, 503, 504)


def start_due_deliveries() -> None:
    for webhook in _awake().filter(Exists(_due().filter(webhook=OuterRef("pk")))):
        kind = JobKind(
            "deliver",
            queue=Job.Queue.NETWORK,
            concurrency_key=f"webhook:{webhook.pk}",
            housekeeping=True,
        )
        if not Job.objects.filter(
            concurrency_key=kind.concurrency_key, state__in=Job.OPEN
        ).exists():
            start_job(kind, webhook.project, None, {"webhook": webhook.pk})


def deliver(job: Job, progress: Progress) -> None:
    """One turn of one webhook, so that a long backlog does not keep a thread for itself."""
    end = time.monotonic() + TURN_SECONDS
    while time.monotonic() < end:
        progress(0)
        webhook = _awake().filter(pk=job.arguments["webhook"]).first()
        delivery = webhook and _due().filter(webhook=webhook).order_by("due_at", "pk").first()
        if not webhook or not delivery:
            return
        _try(webhook, delivery)


def forget_old_deliveries() -> None:
    old = Delivery.objects.filter(created_at__lt=timezone.now() - LOG_KEPT)
    ids = old.exclude(state=Delivery.State.PENDING).values("pk")[:5000]
    Delivery.objects.filter(pk__in=ids).delete()


def signed_headers(secret: str, message_id: str, body: str) -> dict[str, str]:
    timestamp = str(int(time.time()))
    key = base64.b64decode(secret.removeprefix("whsec_"))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.{body}".encode(), "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def _awake() -> QuerySet[Webhook]:
    return Webhook.objects.filter(
        paused=False,
        rests_until__lte=timezone.now(),
        project__deleted=False,
        project__outbound_paused=False,
    )


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(state=Delivery.State.PENDING, due_at__lte=timezone.now())


def _try(webhook: Webhook, delivery: Delivery) -> None:
    row = Delivery.objects.filter(pk=delivery.pk)
    tried = {"attempts": delivery.attempts + 1, "tried_at": timezone.now()}
    reply = None
    try:
        headers = signed_headers(webhook.secret, delivery.message_id, delivery.body)
        reply = outbound.request(webhook.url, headers, post=delivery.body.encode())
        reply.require_success()
    except UserError as error:
        waits = RETRY_SECONDS[delivery.attempts :]
        row.update(
            **tried,
            state=Delivery.State.PENDING if waits else Delivery.State.FAILED,
            due_at=timezone.now() + timedelta(seconds=sum(waits[:1]) * random.uniform(1, 1.1)),
            error_template=error.template,
            error_values=error.values,
        )
        _note_failure(webhook, reply)
    else:
        row.update(**tried, state=Delivery.State.DELIVERED, error_template="")
        if webhook.failures:
            Webhook.objects.filter(pk=webhook.pk).update(failures=0)


def _note_failure(webhook: Webhook, reply: outbound.Reply | None) -> None:
    """A receiver that is down rests as a whole. One refused message holds no other up."""
    row = Webhook.objects.filter(pk=webhook.pk)
    row.update(failures=F("failures") + 1)
    if reply and reply.status == GONE:
        row.update(paused=True)
    elif not reply or reply.status in OVERLOADED:
        rest = timedelta(seconds=min(2 ** min(webhook.failures, 10), LONGEST_REST_SECONDS))
        rest = max(rest, reply.retry_after) if reply else rest
        row.update(rests_until=timezone.now() + rest)
