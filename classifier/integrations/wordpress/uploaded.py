"""Posts that the project has from an export of the site, which must not arrive a second time."""

from collections import Counter
from collections.abc import Collection

from django.db import transaction
from django.db.models import F

from classifier.integrations.wordpress.client import RemotePost
from classifier.integrations.wordpress.terms import terms_of_labels
from classifier.jobs.runner import Progress
from classifier.models import (
    Dataset,
    Document,
    Field,
    Origin,
    TagChange,
    WordPressPost,
    WordPressSite,
)
from classifier.projects.label_lookup import label_ids_by_document, merge_targets, todays_ids


def take_over_uploaded(
    site: WordPressSite, posts: Collection[RemotePost], progress: Progress
) -> None:
    """Move their documents into the site's dataset, with all that editors did to them.

    Each starts from the terms that it had in the export. So what was changed in WordPress since
    is a person's change, and what was changed here waits for write-back.
    """
    if not (found := _uploaded(site, posts)):
        return
    with transaction.atomic():
        progress.hold()
        exported = {
            taxonomy: _exported_terms(site, field, found.values())
            for taxonomy, field in site.fields.items()
        }
        for post_id, pk in found.items():
            Document.objects.filter(pk=pk).update(dataset=site.dataset, outside_id=str(post_id))
        WordPressPost.objects.bulk_create(
            WordPressPost(
                site=site,
                remote_id=post_id,
                document_id=pk,
                terms={taxonomy: terms.get(pk, []) for taxonomy, terms in exported.items()},
            )
            for post_id, pk in found.items()
        )
        Dataset.objects.filter(pk=site.dataset_id).update(added=F("added") + len(found))


def _uploaded(site: WordPressSite, posts: Collection[RemotePost]) -> dict[int, int]:
    """Document ids by post id. An export's outside id is the post's guid, or else its link."""
    uploads = site.dataset.project.datasets.filter(
        kind__in=[Dataset.Kind.UPLOAD, Dataset.Kind.KEPT], state=Dataset.State.READY, is_test=False
    )
    keys = {key for post in posts for key in (post.guid, post.link) if key}
    documents = Document.objects.filter(dataset__in=uploads, outside_id__in=keys)
    if not (rows := list(documents.order_by("pk").values_list("pk", "outside_id", "link"))):
        return {}
    # A post that a plug-in copied may keep its guid, so the link goes first.
    by_link = {link: pk for pk, _, link in rows if link}
    uses = Counter(guid for guid, _ in {row[1:] for row in rows})
    by_guid = {guid: pk for pk, guid, _ in rows if uses[guid] == 1}
    known = site.posts.filter(remote_id__among=[post.id for post in posts])
    found, taken = dict[int, int](), set(known.values_list("remote_id", flat=True))
    for key, by_key in (("link", by_link), ("guid", by_guid)):
        for post in posts:
            pk = by_key.get(getattr(post, key))
            if pk and pk not in found and post.id not in taken:
                found[pk] = post.id
                taken.add(post.id)
    return {post_id: pk for pk, post_id in found.items()}


def _exported_terms(
    site: WordPressSite, field: Field, document_ids: Collection[int]
) -> dict[int, list[int]]:
    imported = Document.objects.in_field(field).filter(origin=Origin.IMPORTED)
    ids = list(imported.filter(pk__among=document_ids).values_list("pk", flat=True))
    labels, today = label_ids_by_document(field, ids), merge_targets(field)
    changes = TagChange.objects.standing().filter(
        field=field, document__among=document_ids, old_origin=Origin.IMPORTED
    )
    for pk, label_ids in changes.order_by("-pk").values_list("document", "old_label_ids"):
        labels[pk] = todays_ids(label_ids, today)
    terms = terms_of_labels(site, {label for ids in labels.values() for label in ids})
    return {
        pk: sorted(terms[label].remote_id for label in ids if label in terms)
        for pk, ids in labels.items()
    }
