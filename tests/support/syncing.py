"""Driving a project's WordPress site in tests, with no worker and no waiting."""

from django.utils import timezone

from classifier.integrations.wordpress import syncing
from classifier.models import Document, Origin, WordPressSite
from classifier.tags.changes import tag_document
from tests.support.factories import run_jobs


def login(wp, user="editor"):
    return {"url": wp.url, "username": user, "password": wp.passwords[user]}


def work():
    """What a worker would do now."""
    syncing.start_due_syncs()
    run_jobs("wordpress")
    return WordPressSite.objects.get()


def poll():
    now = timezone.now()
    WordPressSite.objects.update(due_at=now, rests_until=now, barred_until=now)
    return work()


def scan():
    WordPressSite.objects.update(scan_due_at=timezone.now())
    return poll()


def document(post_id, taxonomy="categories"):
    field = WordPressSite.objects.get().fields[taxonomy]
    return Document.objects.of(field).filter(outside_id=post_id).first()


def tags(post_id, taxonomy="categories"):
    one = document(post_id, taxonomy)
    return one.origin, sorted(tag.label.name for tag in one.tags.filter(field=one.field_id))


def titles(project):
    return sorted(Document.objects.visible(project).values_list("title", flat=True))


def tag(user, post_id, *names, taxonomy="categories"):
    field = WordPressSite.objects.get().fields[taxonomy]
    ids = [field.labels.get(name=name).pk for name in names]
    return tag_document(field, document(post_id).pk, ids, user, Origin.PICKED)
