from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from ninja import File, Form, Router, UploadedFile
from pydantic import BaseModel, Field

from classifier.api.base import ApiError, Call, Id, In, Items, Text, about, field_for
from classifier.forms.datasets import uploaded_sources
from classifier.models import Field as TagField
from classifier.models import Label, Role
from classifier.projects import labels
from classifier.projects.label_lookup import labels_named
from classifier.projects.label_tree import counted_label_tree
from classifier.projects.labels import MAX_DESCRIPTION_LENGTH
from classifier.projects.topic_words import set_topic_words
from classifier.tags import merging

router = Router(tags=["Labels"])


class NewLabel(In):
    name: Text
    description: Text = Field(default="", max_length=MAX_DESCRIPTION_LENGTH)
    parent: Id | None = Field(default=None, description="A label's id.")


class LabelChanges(In):
    name: Text | None = None
    description: Text | None = Field(default=None, max_length=MAX_DESCRIPTION_LENGTH)
    parent: Id | None = Field(default=None, description="Null moves it to the top level.")
    retired: bool | None = None
    topic_words: list[Text] | None = Field(
        default=None, description="The words that a model starts from. Null means the lexicon's."
    )


class Merge(In):
    into: Id


class Topics(BaseModel):
    language: Text = Field("en-GB", description="As in the workbook's header, such as zh-Hans.")
    depth: int = Field(default=1, ge=1, le=6)


class LabelOut(BaseModel):
    id: int
    name: str
    description: str
    code: str
    parent: int | None
    retired: bool
    topic_words: list[str] | None


class CountedLabel(LabelOut):
    documents: int


class Added(BaseModel):
    added: int


def label_ids(field: TagField, names: Iterable[str], where: str) -> list[int]:
    """A former name stands for the label that it was renamed to or merged into."""
    found = labels_named(field, names)
    for name, label_id in found.items():
        if label_id is None:
            raise ApiError(400, f"This project has no label “{name}”.", where)
    return list(dict.fromkeys(filter(None, found.values())))


def _out(label: Label) -> dict[str, Any]:
    return vars(label) | {"parent": label.parent_id}


def _label(request: Call, slug: str, label_id: int) -> Label:
    field = field_for(request, slug, Role.ADMIN)
    return get_object_or_404(Label.objects.listed(field), pk=label_id)


@router.get("/projects/{slug}/labels", response=Items[CountedLabel])
def list_labels(request: Call, slug: str) -> dict[str, Any]:
    branches = counted_label_tree(field_for(request, slug, Role.VIEWER))
    return {"items": [_out(branch.label) | {"documents": branch.count} for branch in branches]}


@router.post("/projects/{slug}/labels", response={201: LabelOut})
def add_label(request: Call, slug: str, body: NewLabel) -> dict[str, Any]:
    field = field_for(request, slug, Role.ADMIN)
    _check_parent(field, body.parent)
    with about("name"):
        return _out(labels.add_label(field, request.auth.user, **body.given()))


@router.post("/projects/{slug}/iptc-labels", response=Added)
def add_iptc_labels(
    request: Call, slug: str, file: File[UploadedFile], topics: Form[Topics]
) -> dict[str, int]:
    """From IPTC's own Media Topics workbook."""
    from classifier.files.iptc import read_topics

    field = field_for(request, slug, Role.ADMIN)
    with about("file"), uploaded_sources([file]) as (source,):
        found = read_topics(source, topics.language, topics.depth)
        return {"added": labels.add_topics(field, request.auth.user, found)}


@router.patch("/projects/{slug}/labels/{id}", response=LabelOut)
def change_label(request: Call, slug: str, id: int, body: LabelChanges) -> dict[str, Any]:
    """Rename, describe, nest or retire it."""
    label, user = _label(request, slug, id), request.auth.user
    _check_parent(label.field, body.parent)
    description = label.description if body.description is None else body.description
    parent = body.parent if "parent" in body.model_fields_set else label.parent_id
    with transaction.atomic(), about("parent" if body.name is None else "name"):
        name = label.name if body.name is None else body.name
        labels.change_label(label, user, name, description, parent)
        if body.retired is not None:
            labels.set_retired(label, user, body.retired)
        if "topic_words" in body.model_fields_set:
            with about("topic_words"):
                set_topic_words(label, user, body.topic_words)
    return _out(label)


@router.post("/projects/{slug}/labels/{id}/merge", response=LabelOut)
def merge_label(request: Call, slug: str, id: int, body: Merge) -> dict[str, Any]:
    """Its tags move to the other label, which is returned. This cannot be undone."""
    label = _label(request, slug, id)
    with about("into"):
        return _out(merging.merge_label(label, request.auth.user, body.into))


def _check_parent(field: TagField, parent: int | None) -> None:
    if parent is not None and not Label.objects.listed(field).filter(pk=parent).exists():
        raise ApiError(400, f"This project has no label with the id {parent}.", "parent")
