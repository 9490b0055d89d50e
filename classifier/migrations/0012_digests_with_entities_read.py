"""Release 0.1.0 stored entities such as &amp; unread. Such a row must still repeat its document."""

from typing import Any

from django.db import migrations
from django.db.models import Q

from classifier.files.text import plain_text
from classifier.models.documents import digest_of


def renew_digests(apps: Any, schema_editor: Any) -> None:
    """The texts stay as they were stored."""
    documents = apps.get_model("classifier", "Document").objects
    found = documents.filter(Q(title__contains="&") | Q(text__contains="&"))
    renewed = {
        pk: new
        for pk, old, title, text in found.values_list("pk", "digest", "title", "text").iterator()
        if (new := digest_of(plain_text(title), plain_text(text))) != old
    }
    for pk, digest in renewed.items():
        documents.filter(pk=pk).update(digest=digest)


class Migration(migrations.Migration):
    dependencies = [("classifier", "0011_links_of_feed_entries")]

    operations = [migrations.RunPython(renew_digests, migrations.RunPython.noop)]
