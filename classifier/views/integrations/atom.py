"""A label's documents as an Atom feed, for whoever has the secret address."""

import re

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import linebreaks
from django.views.decorators.http import conditional_page, require_safe

from classifier.documents.field_tags import UNTAGGED, tags_in_fields
from classifier.integrations.webhooks import latest_tagged
from classifier.models import LabelFeed
from classifier.projects.label_lookup import current_labels

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
TEXT_LENGTH = 20_000


@login_not_required
@require_safe
@conditional_page
def label_feed(request: HttpRequest, secret: str) -> HttpResponse:
    published = get_object_or_404(LabelFeed, secret=secret, label__field__project__deleted=False)
    field = published.label.field
    project, labels = field.project, current_labels(field)
    label = labels[published.label_id]
    documents = latest_tagged(label)
    tags = tags_in_fields([document.pk for document in documents])
    home = request.build_absolute_uri(project.get_absolute_url())
    feed = Atom1Feed(
        title=_xml(f"{project.name}: {label.name}"),
        link=home,
        description="",
        author_name="nbweb",
        feed_url=request.build_absolute_uri(),
        feed_guid=project.uri_of("label", published.label_id),
    )
    for document in documents:
        feed.add_item(
            title=_xml(document.title or document.text[:80]),
            link=document.link if document.has_web_link else f"{home}documents/{document.pk}/",
            # Django marks this as HTML, so the text is escaped for that as well as for XML.
            description=linebreaks(_xml(document.text[:TEXT_LENGTH]), autoescape=True),
            unique_id=project.uri_of("document", document.pk),
            pubdate=document.date,
            updateddate=document.tagged_at or document.created_at,
            categories=[
                _xml(name)
                for one in project.all_fields
                for name in tags.get((document.pk, one.pk), UNTAGGED).names
            ],
        )
    response = HttpResponse(feed.writeString("utf-8"), content_type=feed.content_type)
    response.headers["Cache-Control"] = "private"
    return response


def _xml(text: str) -> str:
    return NOT_XML.sub(" ", text)
