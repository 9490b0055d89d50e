from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce

from classifier.models import Dataset, Document, Feed, Label, Project, TagChange, Webhook
from classifier.queries.documents import DocumentFilter, filtered_documents
from classifier.queries.paging import document_page

ENTRIES = 100
RECENT_CHANGES = 2000


def listed_feeds(project: Project) -> QuerySet[Feed]:
    feeds = Feed.objects.filter(dataset__project=project, dataset__state=Dataset.State.READY)
    return feeds.exclude(state=Feed.State.REMOVED).select_related("dataset").order_by("pk")


def listed_webhooks(project: Project) -> QuerySet[Webhook]:
    return project.webhooks.order_by("pk").annotate(
        pending=Count("deliveries", filter=Q(deliveries__state="pending")),
        failed=Count("deliveries", filter=Q(deliveries__state="failed")),
    )


def latest_tagged(label: Label) -> list[Document]:
    """The documents that last got this label, or one under it.

    Only the newest documents and the newest changes are sorted, whatever the project's size.
    """
    project, of_label = label.project, DocumentFilter(label=label.pk)
    changes = TagChange.objects.filter(event__project=project).order_by("-pk")[:RECENT_CHANGES]
    ids = document_page(project, of_label, ENTRIES).ids
    ids += changes.values_list("document_id", flat=True)
    documents = filtered_documents(project, of_label).filter(pk__in=ids)
    return list(documents.order_by(Coalesce("tagged_at", "created_at").desc(), "-pk")[:ENTRIES])
