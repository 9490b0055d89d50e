from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import gettext_noop
from classifier.models import Confirmation, Event, Origin, Project
from classifier.queries.labels import label_ids_by_document
from classifier.services.history import record
from classifier.services.tagging import confirm_tags, tag_document


@transaction.atomic
def settle(
    project: Project,
    document_id: int,
    label_ids: Collection[int],
    user: User,
    *,
    none_of_these: bool = False,
) -> Event:
    """Confirm or fix a suspect tag. Either way it does not return, unless the event is undone.

    A confirmed tag keeps its origin. Otherwise the hardest documents would leave the honest
    sample, and the model would look better than it is.
    """
    ours = project.documents.filter(pk=document_id).exists()
    now = label_ids_by_document([document_id] if ours else []).get(document_id)
    if now == sorted(set(label_ids)):
        event = record(project, user, Event.Kind.TAGS, gettext_noop("Confirmed a suspect tag"))
        confirm_tags(event, [document_id])
    else:
        event = tag_document(
            project, document_id, label_ids, user, Origin.PICKED, none_of_these=none_of_these
        )
    Confirmation.objects.create(document_id=document_id, event=event)
    return event
