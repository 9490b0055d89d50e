from collections.abc import Iterable
from typing import Any, Literal

from django.db import transaction
from django.shortcuts import get_object_or_404
from ninja import File, Form, Router, UploadedFile
from pydantic import BaseModel, Field

from classifier.api.base import ApiError, Call, Id, In, Items, Text, about, field_for
from classifier.files.label_lists import parse_labels, read_labels
from classifier.forms.datasets import uploaded_sources
from classifier.models import Field as TagField
from classifier.models import Label, Role
from classifier.projects import label_deletion, label_lists, label_names, labels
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
    other_names: list[Text] | None = Field(default=None, description="They replace those it has.")
    names: dict[Literal["zh", "en"], Text] | None = Field(
        default=None, description="The other names that pages show in each language."
    )
    descriptions: dict[Literal["zh", "en"], Text] | None = Field(
        default=None, description="What pages show in each language, instead of `description`."
    )
    topic_words: list[Text] | None = Field(
        default=None, description="The words that a model starts from. Null means the lexicon's."
    )


class LabelList(In):
    text: Text = Field(description="One a line, or with commas between. Indenting nests.")
    parent: Id | None = Field(default=None, description="A label's id.")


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
    other_names: list[str]
    names: dict[str, str]
    descriptions: dict[str, str]


class CountedLabel(LabelOut):
    documents: int


class Added(BaseModel):
    added: int
    added_labels: list[str]
    existing_labels: list[str]
    names_added: int
    names_taken: list[str] = Field(description="Other names left out: each means another label.")
    merged: list[list[str]] = Field(
        description="Your label, and IPTC's unused twin that joined it."
    )
    kept_apart: list[list[str]] = Field(description="Your label, and IPTC's twin that has tags.")


def label_ids(field: TagField, names: Iterable[str], where: str) -> list[int]:
    """A former name stands for the label that it was renamed to or merged into."""
    found = labels_named(field, names)
    for name, label_id in found.items():
        if label_id is None:
            raise ApiError(400, f"This project has no label “{name}”.", where)
    return list(dict.fromkeys(filter(None, found.values())))


def _out(label: Label) -> dict[str, Any]:
    return _all_out([label])[0]


def _all_out(found: list[Label]) -> list[dict[str, Any]]:
    ids = [label.pk for label in found]
    others, names = label_names.other_names(ids), label_names.names_by_language(ids)
    return [
        vars(one) | {"parent": one.parent_id, "other_names": others[one.pk], "names": names[one.pk]}
        for one in found
    ]


def _added(outcome: label_lists.Outcome) -> dict[str, Any]:
    lists = {"added_labels": outcome.added, "existing_labels": outcome.existing}
    return vars(outcome) | lists | {"added": len(outcome.added)}


def _label(request: Call, slug: str, label_id: int) -> Label:
    field = field_for(request, slug, Role.ADMIN)
    return get_object_or_404(Label.objects.listed(field), pk=label_id)


@router.get("/projects/{slug}/labels", response=Items[CountedLabel])
def list_labels(request: Call, slug: str) -> dict[str, Any]:
    branches = counted_label_tree(field_for(request, slug, Role.VIEWER))
    items = zip(_all_out([branch.label for branch in branches]), branches, strict=True)
    return {"items": [item | {"documents": branch.count} for item, branch in items]}


@router.post("/projects/{slug}/labels", response={201: LabelOut})
def add_label(request: Call, slug: str, body: NewLabel) -> dict[str, Any]:
    field = field_for(request, slug, Role.ADMIN)
    _check_parent(field, body.parent)
    with about("name"):
        return _out(labels.add_label(field, request.auth.user, **body.given()))


@router.post("/projects/{slug}/label-list", response=Added)
def add_label_list(request: Call, slug: str, body: LabelList) -> dict[str, Any]:
    """A label that is there already, by any of its names, is not added again."""
    field = field_for(request, slug, Role.ADMIN)
    _check_parent(field, body.parent)
    with about("text"):
        rows = parse_labels(body.text)
        return _added(label_lists.add_labels(field, request.auth.user, rows, body.parent))


@router.post("/projects/{slug}/label-sheet", response=Added)
def add_label_sheet(request: Call, slug: str, file: File[UploadedFile]) -> dict[str, Any]:
    """Its columns: name, and any of parent, description, code, other names, Chinese and English."""
    field = field_for(request, slug, Role.ADMIN)
    with about("file"), uploaded_sources([file]) as (source,):
        return _added(label_lists.add_labels(field, request.auth.user, read_labels(source)))


@router.post("/projects/{slug}/iptc-labels", response=Added)
def add_iptc_labels(
    request: Call, slug: str, file: File[UploadedFile], topics: Form[Topics]
) -> dict[str, Any]:
    """From IPTC's own Media Topics workbook."""
    from classifier.files.iptc import read_topics

    field = field_for(request, slug, Role.ADMIN)
    with about("file"), uploaded_sources([file]) as (source,):
        found = read_topics(source, topics.language, topics.depth)
        return _added(merging.take_in_topics(field, request.auth.user, found, topics.language))


@router.patch("/projects/{slug}/labels/{id}", response=LabelOut)
def change_label(request: Call, slug: str, id: int, body: LabelChanges) -> dict[str, Any]:
    """Rename, describe, nest or retire it."""
    label, user = _label(request, slug, id), request.auth.user
    _check_parent(label.field, body.parent)
    description = label.description if body.description is None else body.description
    parent = body.parent if "parent" in body.model_fields_set else label.parent_id
    with transaction.atomic(), about("parent" if body.name is None else "name"):
        name = label.name if body.name is None else body.name
        if body.other_names is not None:
            with about("other_names"):
                label_names.set_other_names(label, user, body.other_names)
        labels.change_label(label, user, name, description, parent)
        if body.names is not None:
            with about("names"):
                names = {str(language): name for language, name in body.names.items()}
                label_names.set_names_by_language(label, user, names)
        if body.descriptions is not None:
            with about("descriptions"):
                texts = {str(language): text for language, text in body.descriptions.items()}
                label_names.set_descriptions(label, user, texts)
        if body.retired is not None:
            labels.set_retired(label, user, body.retired)
        if "topic_words" in body.model_fields_set:
            with about("topic_words"):
                set_topic_words(label, user, body.topic_words)
    return _out(label)


@router.delete("/projects/{slug}/labels/{id}", response={204: None})
def delete_label(request: Call, slug: str, id: int) -> None:
    """Only one that was never used. Any other can be retired or merged."""
    label = _label(request, slug, id)
    for reason in label_deletion.delete_unused(label.field, request.auth.user, [label.pk])[1]:
        raise reason


@router.post("/projects/{slug}/labels/{id}/merge", response=LabelOut)
def merge_label(request: Call, slug: str, id: int, body: Merge) -> dict[str, Any]:
    """Its tags move to the other label, which is returned. This cannot be undone."""
    label = _label(request, slug, id)
    with about("into"):
        return _out(merging.merge_label(label, request.auth.user, body.into))


def _check_parent(field: TagField, parent: int | None) -> None:
    if parent is not None and not Label.objects.listed(field).filter(pk=parent).exists():
        raise ApiError(400, f"This project has no label with the id {parent}.", "parent")
