from typing import Annotated, Any

from ninja import Query, Router
from pydantic import BaseModel, Field

from classifier.api.base import Call, Id, In, Items, Parameters, Started, Text, about, field_for
from classifier.coverage import exploring, topics
from classifier.coverage.topics import Scope
from classifier.models import Field as TagField
from classifier.models import Role, Topic

router = Router(tags=["Topics"])


class Within(Parameters):
    label: Text | None = Field(default=None, description="Sub-topics of the label of this name.")
    unlabelled: bool = Field(default=False, description="Topics of what fits no label.")

    def scope(self, field: TagField) -> Scope:
        with about("label"):
            return Scope.named(field, self.label, self.unlabelled)


class Exploring(In, Within):
    count: int | None = Field(default=None, ge=1, le=exploring.MOST_TOPICS)


class Splitting(In):
    count: int = Field(default=2, ge=2, le=exploring.MOST_TOPICS)


class Joining(In):
    topics: list[Id] = Field(max_length=exploring.MOST_TOPICS)


class Naming(In):
    name: Text = Field(default="", description="A label, old or new. By default the topic's name.")


class TopicOut(BaseModel):
    id: int
    name: str
    words: list[str]
    label: int | None = Field(description="The label that was made of it.")
    typical: list[int] = Field(description="Its most typical documents.")
    documents: list[int]


def _out(field: TagField, topic: Topic) -> dict[str, Any]:
    ids = sorted(exploring.topic_documents(field, topic.pk).values_list("pk", flat=True))
    shown = set(topic.typical).intersection(ids)
    return vars(topic) | {
        "label": topic.label and (topic.label.merged_into_id or topic.label.pk),
        "typical": [pk for pk in topic.typical if pk in shown],
        "documents": ids,
    }


@router.post("/projects/{slug}/topics", response={202: Started})
def find_topics(request: Call, slug: str, body: Exploring = Exploring()) -> dict[str, int]:
    """The topics that the job finds take the place of those that were listed."""
    field = field_for(request, slug, Role.ADMIN, starts_job=True)
    return {"job": exploring.start_exploring(body.scope(field), request.auth.user, body.count).pk}


@router.get("/projects/{slug}/topics", response=Items[TopicOut])
def list_topics(request: Call, slug: str, within: Annotated[Within, Query(...)]) -> dict[str, Any]:
    """The largest first."""
    field = field_for(request, slug, Role.VIEWER)
    return {"items": [_out(field, topic) for topic, _ in topics.listed_topics(within.scope(field))]}


@router.post("/projects/{slug}/topics/join", response=TopicOut)
def join_topics(request: Call, slug: str, body: Joining) -> dict[str, Any]:
    field = field_for(request, slug, Role.ADMIN)
    return _out(field, topics.join(field, body.topics))


@router.post("/projects/{slug}/topics/{id}/split", response={202: Started})
def split_topic(request: Call, slug: str, id: Id, body: Splitting = Splitting()) -> dict[str, int]:
    field = field_for(request, slug, Role.ADMIN, starts_job=True)
    return {"job": exploring.start_splitting(field, request.auth.user, id, body.count).pk}


@router.post("/projects/{slug}/topics/{id}/label", response=TopicOut)
def label_topic(request: Call, slug: str, id: Id, body: Naming = Naming()) -> dict[str, Any]:
    field = field_for(request, slug, Role.ADMIN)
    return _out(field, topics.make_label(field, request.auth.user, id, body.name))


@router.delete("/projects/{slug}/topics/{id}", response={204: None})
def drop_topic(request: Call, slug: str, id: Id) -> None:
    topics.set_dropped(field_for(request, slug, Role.ADMIN), id, True)
