"""Give rows the codes that release 0.1.0 read from their English wording."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef

UNDID = "Undid a change of tags"
TOOK_BACK = "Took back the tags that came from %(name)s"
GIVEN = "Tagged stored documents with the labels in %(name)s"
CONFIRMED = "Confirmed a suspect tag"
KEPT = "Kept the tags of document %(id)s in a conflict"


def give_codes(apps: Any, schema_editor: Any) -> None:
    jobs, events, changes = (
        apps.get_model("classifier", name).objects for name in ("Job", "Event", "TagChange")
    )
    jobs.filter(title="").update(housekeeping=True)
    changes.filter(event__template__in=[UNDID, TOOK_BACK]).update(state="undoing")
    standing = changes.filter(state="standing")
    standing.exclude(origin="model").exclude(event__template=GIVEN).update(decided=True)
    following = changes.filter(document=OuterRef("document"), revision=OuterRef("revision") + 1)
    standing.filter(Exists(following.filter(event__template=UNDID))).update(state="undone")
    took_back = following.filter(event__template=TOOK_BACK, origin="")
    standing.filter(Exists(took_back), decided=False).update(state="withdrawn")
    # An undo that passed over some documents can now be finished.
    events.filter(Exists(standing.filter(event=OuterRef("pk"))), undone=True).update(undone=False)


def record_confirmations(apps: Any, schema_editor: Any) -> None:
    """A confirmation left no change of tags. One that was the last word on a document gets one."""
    confirmations, documents, events, changes = (
        apps.get_model("classifier", name).objects
        for name in ("Confirmation", "Document", "Event", "TagChange")
    )
    confirmed = confirmations.filter(event__template=CONFIRMED, event__undone=False)
    found = [
        *confirmed.values_list("event", "document"),
        *events.filter(template=KEPT).values_list("pk", "values__id"),
    ]
    for event_id, document_id in sorted(found):
        later = changes.filter(document=document_id, state="standing", event__gt=event_id)
        document = documents.filter(pk=document_id).exclude(origin="").defer("text").first()
        if document and not later.exists():
            label_ids = sorted(document.tags.values_list("label", flat=True))
            documents.filter(pk=document_id).update(revision=F("revision") + 1)
            changes.create(
                event_id=event_id,
                document=document,
                revision=document.revision + 1,
                decided=True,
                label_ids=label_ids,
                origin=document.origin,
                old_label_ids=label_ids,
                old_origin=document.origin,
                old_tagged_by_id=document.tagged_by_id,
                old_tagged_at=document.tagged_at,
            )


class Migration(migrations.Migration):
    dependencies = [("classifier", "0003_decisions_and_housekeeping")]

    operations = [
        migrations.RunPython(give_codes, migrations.RunPython.noop),
        migrations.RunPython(record_confirmations, migrations.RunPython.noop),
    ]
