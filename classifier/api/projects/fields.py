from typing import Any

from ninja import Router
from pydantic import BaseModel, Field

from classifier.api.base import Call, In, Items, Text, about, project_for
from classifier.models import Field as TagField
from classifier.models import Kind, Role
from classifier.projects import fields
from classifier.projects.lookup import get_field
from classifier.versions import stored_files

router = Router(tags=["Projects"])


class FieldName(In):
    name: Text


class NewField(FieldName):
    kind: Kind = Kind.ONE


class FieldOut(BaseModel):
    name: str = Field(description="Give it as `?field=` to the calls on labels and versions.")
    kind: Kind
    live: int | None = Field(description="The live version's number.")


def _out(field: TagField) -> dict[str, Any]:
    return {"name": field.name, "kind": field.kind, "live": field.live and field.live.number}


def _named(request: Call, slug: str, name: str) -> TagField:
    project = project_for(request, slug, Role.ADMIN)
    with about("field"):
        return get_field(project, name)


@router.get("/projects/{slug}/fields", response=Items[FieldOut])
def list_fields(request: Call, slug: str) -> dict[str, Any]:
    return {"items": list(map(_out, project_for(request, slug, Role.VIEWER).all_fields))}


@router.post("/projects/{slug}/fields", response={201: FieldOut})
def add_field(request: Call, slug: str, body: NewField) -> dict[str, Any]:
    project = project_for(request, slug, Role.ADMIN)
    with about("name"):
        return _out(fields.add_field(project, request.auth.user, body.name, body.kind))


@router.patch("/projects/{slug}/fields/{path:name}", response=FieldOut)
def rename_field(request: Call, slug: str, name: Text, body: FieldName) -> dict[str, Any]:
    field = _named(request, slug, name)
    with about("name"):
        fields.rename_field(field, request.auth.user, body.name)
    return _out(field)


@router.delete("/projects/{slug}/fields/{path:name}", response={204: None})
def delete_field(request: Call, slug: str, name: Text) -> None:
    """With its labels, tags and versions. This cannot be undone, and the first field stays."""
    stored_files.delete_field(_named(request, slug, name), request.auth.user)
