from typing import Any, Literal

from django.shortcuts import get_object_or_404
from ninja import Router
from pydantic import BaseModel, Field

from classifier.api.base import Call, In, Items, Text, about, field_for
from classifier.models import Field as TagField
from classifier.models import Label, Role, Threshold, WordCounts
from classifier.predictions import thresholds
from classifier.predictions.batches import waiting_batches
from classifier.predictions.outlook import outlooks
from classifier.projects.labels import require_labels
from classifier.versions.words import lists
from classifier.versions.words.telling import telling_words

router = Router(tags=["Words and auto-tagging"])

ListName = Literal["stop_words", "dictionary", "muted_words"]


class Word(In):
    word: Text = Field(max_length=lists.MAX_ENTRY_LENGTH)
    remove: bool = False


class WordList(In):
    entries: list[Text]


class LabelWords(BaseModel):
    label: str
    telling: list[str]
    given: list[str] = Field(description="Those that editors added.")


class AutoTagging(In):
    on: bool
    target: float | None = Field(
        default=None, ge=thresholds.LOWEST_TARGET, le=thresholds.HIGHEST_TARGET
    )


class Waiting(BaseModel):
    dataset: int
    reason: Literal["differs", "failed"]
    checks: int = Field(description="The fewest blind checks that can release the tags.")
    documents: int = Field(description="How many the model would then tag.")


class TargetOut(BaseModel):
    target: float
    share: float
    tags: int = Field(
        description="Keywords, or whole answers, that it would set on the `known` articles."
    )
    right: int


class AutoTaggingOut(BaseModel):
    on: bool
    target: float
    threshold: float | None = Field(
        description="The confidence from which an answer, or a keyword, is sure."
    )
    share: float = Field(description="Of articles that the model would tag, or give a keyword.")
    known: int = Field(description="The imported and blind articles that this is measured on.")
    targets: list[TargetOut] = Field(description="What the usual targets would give.")
    waiting: list[Waiting]


def _field(request: Call, slug: str, role: Role) -> TagField:
    field = field_for(request, slug, role)
    with about("field"):
        require_labels(field)
    return field


@router.get("/projects/{slug}/words", response=Items[LabelWords])
def list_telling_words(request: Call, slug: str) -> dict[str, Any]:
    field = _field(request, slug, Role.VIEWER)
    rows = telling_words(field, WordCounts.objects.filter(field=field).first())
    items = [
        {"label": row.label.name, "telling": [word for word, _ in row.telling], "given": row.given}
        for row in rows
    ]
    return {"items": items}


@router.post("/projects/{slug}/labels/{id}/words", response={204: None})
def give_word(request: Call, slug: str, id: int, body: Word) -> None:
    """Add a word to a label."""
    field = _field(request, slug, Role.EDITOR)
    label = get_object_or_404(Label.objects.active(field), pk=id)
    with about("word"):
        lists.give_word(field, request.auth.user, body.word, label.pk, not body.remove)


@router.get("/projects/{slug}/word-lists/{name}", response=WordList)
def get_word_list(request: Call, slug: str, name: ListName) -> dict[str, Any]:
    return {"entries": getattr(field_for(request, slug, Role.VIEWER), name).splitlines()}


@router.put("/projects/{slug}/word-lists/{name}", response=WordList)
def set_word_list(request: Call, slug: str, name: ListName, body: WordList) -> dict[str, Any]:
    field = field_for(request, slug, Role.EDITOR)
    with about("entries"):
        lists.set_word_list(field, request.auth.user, name, body.entries)
    return {"entries": getattr(field, name).splitlines()}


@router.get("/projects/{slug}/auto-tagging", response=AutoTaggingOut)
def get_auto_tagging(request: Call, slug: str) -> dict[str, Any]:
    return _auto_tagging(field_for(request, slug, Role.VIEWER))


@router.put("/projects/{slug}/auto-tagging", response=AutoTaggingOut)
def set_auto_tagging(request: Call, slug: str, body: AutoTagging) -> dict[str, Any]:
    field = field_for(request, slug, Role.ADMIN)
    target = field.precision_target if body.target is None else body.target
    thresholds.set_auto_tagging(field, request.auth.user, on=body.on, target=target)
    return _auto_tagging(field)


def _auto_tagging(field: TagField) -> dict[str, Any]:
    rows = outlooks(field)
    outlook = next(row for row in rows if row.target == field.precision_target)
    live = Threshold.objects.filter(version=field.live_id or 0).first()
    return {
        "on": field.auto_tags,
        "target": field.precision_target,
        "threshold": live and live.confidence,
        "share": outlook.tagged_share,
        "known": outlook.answers,
        "targets": [
            {"target": row.target, "share": row.tagged_share, "tags": row.given, "right": row.right}
            for row in rows
        ],
        "waiting": [
            {"dataset": batch.dataset_id, "reason": batch.doubt}
            | {"checks": batch.checks_needed, "documents": batch.releasable}
            for batch in waiting_batches(field)
        ],
    }
