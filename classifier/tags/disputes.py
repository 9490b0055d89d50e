"""The pairs of labels that people disagree about."""

from collections import Counter
from itertools import product

from django.db.models import F

from classifier.models import Event, Field, Repeat, TagChange
from classifier.projects.label_lookup import label_ids_by_document, merge_targets

RECENT_EVENTS = 5000


def disputed_pairs(field: Field) -> Counter[frozenset[int]]:
    """How often one person replaced another's label, or a file repeated a text under another."""
    events = field.project.events.filter(kind=Event.Kind.TAGS, undone=False).exclude(user=None)
    recent = list(events.order_by("-pk").values_list("pk", flat=True)[:RECENT_EVENTS])
    changes = TagChange.objects.filter(field=field, event__in=recent).exclude(old_tagged_by=None)
    by_another = changes.exclude(old_tagged_by=F("event__user"))
    repeats = Repeat.objects.filter(field=field, conflicts=True)
    conflicts = list(repeats.values_list("document", "label_ids")[:RECENT_EVENTS])
    stored = label_ids_by_document(field, [pk for pk, _ids in conflicts])
    sides = [
        *by_another.values_list("old_label_ids", "label_ids")[:RECENT_EVENTS],
        *((stored.get(pk, []), label_ids) for pk, label_ids in conflicts),
    ]
    today = merge_targets(field)
    return Counter(
        frozenset((today.get(one, one), today.get(other, other)))
        for old, new in sides
        for one, other in product(set(old) - set(new), set(new) - set(old))
    )
