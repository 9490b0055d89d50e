"""The Explore page."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.coverage import topics
from classifier.coverage.exploring import (
    EXPLORE,
    MOST_TOPICS,
    start_exploring,
    start_splitting,
    topic_documents,
)
from classifier.coverage.topics import Scope
from classifier.documents.rows import document_rows
from classifier.forms.topics import ExploreForm, JoinForm, TopicForm
from classifier.models import Document, Field, Job, Role, Topic
from classifier.projects.label_tree import label_menu
from classifier.views.middleware import drops_bad_query

SHOWN_WORDS = 10
SHOWN_HEADLINES = 4


@field_view(Role.VIEWER, to_post=Role.ADMIN)
@drops_bad_query
def explore_page(request: Request, field: Field) -> HttpResponse:
    if request.method == "POST":
        form = ExploreForm(request.POST)
        return redirect(start_exploring(form.scope(field), request.user, form.checked()["count"]))
    scope = ExploreForm(request.GET).scope(field)
    listed = topics.listed_topics(scope)
    context = {
        "scope": scope,
        "cards": _cards(field, listed),
        "total": sum(size for _, size in listed),
        "found_at": min((topic.created_at for topic, _ in listed), default=None),
        "dropped": scope.topics(Topic.State.DROPPED).order_by("pk"),
        "labels": [] if field.takes_keywords else label_menu(field),
        "chosen": scope.label and scope.label.pk,
        "job": field.jobs.filter(kind=EXPLORE.name, state__in=Job.OPEN).order_by("pk").first(),
        "has_documents": Document.objects.visible(field.project).exists(),
        "most_topics": MOST_TOPICS,
    }
    return render(request, "topics/explore.html", context)


@field_view(Role.ADMIN)
@require_POST
def change_topic(request: Request, field: Field, topic_id: int) -> HttpResponse:
    asked = TopicForm(request.POST).checked()
    if asked["action"] == "split":
        return redirect(start_splitting(field, request.user, topic_id))
    if asked["action"] == "label":
        topic = topics.make_label(field, request.user, topic_id, asked["name"])
    else:
        topic = topics.set_dropped(field, topic_id, asked["action"] == "drop")
    # Back to the topic's card, so that the next topic is at hand.
    at = f"#topic-{topic.pk}" if topic.state == Topic.State.LISTED else ""
    return redirect(Scope.of(field, topic.scope).url + at)


@field_view(Role.ADMIN)
@require_POST
def join_topics(request: Request, field: Field) -> HttpResponse:
    topic = topics.join(field, JoinForm(request.POST).checked()["topic"])
    messages.success(request, gettext("Joined the topics as “%(name)s”.") % {"name": topic.name})
    return redirect(Scope.of(field, topic.scope).url)


def _cards(field: Field, listed: list[tuple[Topic, int]]) -> list[dict[str, Any]]:
    ids = [pk for topic, _ in listed for pk in topic.typical]
    rows = {row.id: row for row in document_rows(field, ids, answers=False)}

    def any_rows(topic: Topic) -> Any:
        """For a topic whose typical documents were deleted."""
        left = topic_documents(field, topic.pk).values_list("pk", flat=True)
        return document_rows(field, list(left[:SHOWN_HEADLINES]), answers=False)

    return [
        {
            "topic": topic,
            "size": size,
            "label": topic.label and (topic.label.merged_into or topic.label),
            "words": topic.words[:SHOWN_WORDS],
            "rows": [rows[pk] for pk in topic.typical if pk in rows][:SHOWN_HEADLINES]
            or any_rows(topic),
        }
        for topic, size in listed
    ]
