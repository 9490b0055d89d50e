"""Sure answers become tags, marked as the model's."""

from django.db import transaction

from classifier.errors import gettext_noop
from classifier.models import Audit, Event, Origin, Project
from classifier.models.documents import BLIND_SHARE
from classifier.queries.auto_tagging import taggable
from classifier.queries.labels import current_labels
from classifier.services.bulk import batches
from classifier.services.tagging import set_tags

AUDIT_SHARE = 0.05
# The draws below BLIND_SHARE are never the model's to tag.
AUDITED_BELOW = BLIND_SHARE + (1 - BLIND_SHARE) * AUDIT_SHARE
MOST_AUDITS_A_RUN = 200
BATCH_SIZE = 500


def auto_tag(project: Project) -> int:
    """Tag the documents whose stored answer is sure, if auto-tagging is on, and count them."""
    project = Project.objects.get(pk=project.pk)
    if not project.auto_tags:
        return 0
    # In the order of the draw, so that the first ones are a random sample to audit.
    draws = list(taggable(project).order_by("draw").values_list("draw", flat=True))
    template = gettext_noop("Tagged what the model was sure of (documents: %(count)s)")
    event = Event(project=project, kind=Event.Kind.TAGS, template=template, values={"count": 0})
    for batch in batches(draws, BATCH_SIZE):
        _tag_batch(event, batch[0], batch[-1])
    return event.values["count"]


@transaction.atomic
def _tag_batch(event: Event, first_draw: float, last_draw: float) -> None:
    # An admin may have turned it off, or a person taken a document, since they were listed.
    project = Project.objects.get(pk=event.project_id)
    if not project.auto_tags:
        return
    today = current_labels(project)
    documents = (
        taggable(project, first_draw).filter(draw__lte=last_draw).select_for_update(of=["self"])
    )
    columns = "pk", "draw", "prediction__label_ids", "prediction__confidence"
    rows = [
        (pk, draw, sorted({today[label_id].pk for label_id in label_ids}), confidence)
        for pk, draw, label_ids, confidence in documents.order_by("draw").values_list(*columns)
        if label_ids and not any(today[label_id].retired for label_id in label_ids)
    ]
    if not rows:
        return
    room = max(MOST_AUDITS_A_RUN - event.values["count"], 0)
    event.values["count"] += len(rows)
    event.save()
    set_tags(event, {pk: label_ids for pk, _, label_ids, _ in rows}, Origin.MODEL)
    Audit.objects.bulk_create(
        Audit(
            document_id=pk,
            project=project,
            label_ids=label_ids,
            confidence=confidence,
            created_at=event.created_at,
        )
        for pk, draw, label_ids, confidence in rows[:room]
        if draw < AUDITED_BELOW
    )
