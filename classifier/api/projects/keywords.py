"""What only a keywords field has. A keyword is a label, so the calls on labels serve it too."""

from collections.abc import Sequence
from typing import Any, Literal

from django.db import transaction
from django.shortcuts import get_object_or_404
from ninja import File, Router, UploadedFile
from pydantic import BaseModel, Field

from classifier.api.base import ApiError, Call, In, Page, Paged, Started, Text, about, field_for
from classifier.datasets.keyword_lists import start_keyword_list
from classifier.forms.datasets import uploaded_sources
from classifier.models import Field as TagField
from classifier.models import Label, Role
from classifier.projects import keywords, label_names

router = Router(tags=["Labels"])
Kind = Literal["", "person", "organisation", "place"]


class KeywordChanges(In):
    kind: Kind | None = None
    other_names: list[Text] | None = Field(default=None, description="They replace those it has.")


class KeywordOut(BaseModel):
    id: int
    name: str
    kind: Kind
    kind_is_guess: bool
    other_names: list[str]
    retired: bool
    documents: int


class PairOut(BaseModel):
    id: int
    keywords: list[KeywordOut]


def _field(request: Call, slug: str, role: Role, *, starts_job: bool = False) -> TagField:
    field = field_for(request, slug, role, starts_job=starts_job)
    if not field.takes_keywords:
        raise ApiError(400, f"The field “{field.name}” does not take keywords.", "field")
    return field


def _out(field: TagField, labels: Sequence[Label]) -> list[dict[str, Any]]:
    ids = [label.pk for label in labels]
    counts, others = keywords.document_counts(field, ids), label_names.other_names(ids)
    return [
        vars(label)
        | {
            "kind": label.keyword_kind,
            "kind_is_guess": label.kind_is_guess is not False,
            "other_names": others[label.pk],
            "documents": counts.get(label.pk, 0),
        }
        for label in labels
    ]


@router.get("/projects/{slug}/keywords", response=Page[KeywordOut])
def list_keywords(request: Call, slug: str, paging: Paged, q: str = "") -> dict[str, Any]:
    """All of them, or those with `q` in any name. The list of labels has only the most used."""
    field = _field(request, slug, Role.VIEWER)
    found, after = paging.of(keywords.search(field, q))
    return {"items": _out(field, found), "next": after}


@router.post("/projects/{slug}/keywords", response={202: Started})
def upload_keywords(request: Call, slug: str, file: File[UploadedFile]) -> dict[str, int]:
    """A table with a keyword on each row, and its kind and other names if any. It only adds."""
    field = _field(request, slug, Role.ADMIN, starts_job=True)
    with about("file"), uploaded_sources([file]) as (source,):
        return {"job": start_keyword_list(field, request.auth.user, source).pk}


@router.patch("/projects/{slug}/keywords/{id}", response=KeywordOut)
def change_keyword(request: Call, slug: str, id: int, body: KeywordChanges) -> dict[str, Any]:
    field, user = _field(request, slug, Role.ADMIN), request.auth.user
    label = get_object_or_404(Label.objects.listed(field), pk=id)
    with transaction.atomic(), about("other_names"):
        if body.other_names is not None:
            label_names.set_other_names(label, user, body.other_names)
        if body.kind is not None:
            keywords.set_kind(label, user, body.kind)
    return _out(field, [label])[0]


@router.get("/projects/{slug}/keyword-pairs", response=Page[PairOut])
def list_keyword_pairs(request: Call, slug: str, paging: Paged) -> dict[str, Any]:
    """Near-duplicates, as the last training found them. Merge the two labels, or part them."""
    field = _field(request, slug, Role.VIEWER)
    pairs, after = paging.of(keywords.open_pairs(field))
    sides = iter(_out(field, [label for pair in pairs for label in (pair.one, pair.other)]))
    items = [{"id": pair.pk, "keywords": [next(sides), next(sides)]} for pair in pairs]
    return {"items": items, "next": after}


@router.delete("/projects/{slug}/keyword-pairs/{id}", response={204: None})
def part_keywords(request: Call, slug: str, id: int) -> None:
    """They are different keywords, and are not offered again."""
    pairs = _field(request, slug, Role.ADMIN).keyword_pairs
    keywords.keep_apart(get_object_or_404(pairs, pk=id), request.auth.user)
