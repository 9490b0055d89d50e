"""The reference page, drawn on the server from the OpenAPI schema."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext

from classifier.access import Request, projects_of
from classifier.api.summaries import GROUPS, SUMMARIES

Schema = dict[str, Any]
SAMPLE_TEXT = "球队在主场赢得联赛冠军"
SAMPLES = {"integer": 1, "number": 0.95, "boolean": True}


def reference_page(request: Request) -> HttpResponse:
    from classifier.api.app import PREFIX, api

    schema, root = api.get_openapi_schema(), request.build_absolute_uri(PREFIX.rstrip("/"))
    known, groups = schema["components"]["schemas"], defaultdict(list)
    for full_path, methods in schema["paths"].items():
        path = full_path.removeprefix(PREFIX.rstrip("/"))
        for method, operation in methods.items():
            kind, body = _content(operation.get("requestBody", {}))
            (group,) = operation["tags"]
            example = _curl(method.upper(), root + path, kind, _sample(body, known))
            call = {"method": method.upper(), "path": path, "example": example}
            groups[GROUPS.get(group, group)].append(call | _described(operation, known))
    slugs = list(projects_of(request.user).values_list("slug", flat=True)[:10])
    address = f"{root}/projects/{slugs[0] if slugs else '{slug}'}/classify"
    example = _curl("POST", address, "application/json", {"texts": [SAMPLE_TEXT]})
    context = {"groups": dict(groups), "slugs": slugs, "example": example}
    return render(request, "api/reference.html", context)


def _described(operation: Schema, known: Schema) -> Schema:
    query = [each for each in operation["parameters"] if each["in"] == "query"]
    query_shape = {"properties": {each["name"]: each["schema"] for each in query}}
    kind, body = _content(operation.get("requestBody", {}))
    status, response = next(iter(operation["responses"].items()))
    answer = _content(response)[1]
    return {
        "id": operation["operationId"],
        "summary": SUMMARIES.get(operation["operationId"], operation["summary"].capitalize()),
        "description": operation.get("description", ""),
        "tables": {
            gettext("In the query string"): list(_fields(query_shape, known)),
            gettext("Body, as %(kind)s") % {"kind": kind}: list(_fields(body, known)),
            gettext("Answer, with status %(status)s") % {"status": status}: list(
                _fields(answer, known)
            ),
        },
    }


def _curl(method: str, address: str, kind: str, body: Any) -> str:
    lines = [f"curl -X {method} '{address}'", "-H 'Authorization: Bearer TOKEN'"]
    if kind == "multipart/form-data":
        lines.append("-F file=@FILE")
    elif kind:
        lines.append(f"--json '{json.dumps(body, ensure_ascii=False)}'")
    return " \\\n  ".join(lines)


def _sample(schema: Schema, known: Schema) -> Any:
    """A value of this shape, with its required fields only."""
    schema = _resolved(schema, known)
    if "properties" in schema:
        required = schema.get("required", ())
        return {name: _sample(schema["properties"][name], known) for name in required}
    if schema.get("type") == "array":
        return [_sample(schema.get("items", {}), known)]
    return schema["enum"][0] if "enum" in schema else SAMPLES.get(schema.get("type", ""), "…")


def _content(holder: Schema) -> tuple[str, Schema]:
    kind, content = next(iter(holder.get("content", {"": {}}).items()))
    return kind, content.get("schema", {})


def _resolved(schema: Schema, known: Schema) -> Schema:
    """Follows a reference, and takes the first of several shapes: the others are null."""
    inner = next(iter(schema.get("anyOf") or schema.get("allOf") or [schema]))
    return known[inner["$ref"].rpartition("/")[2]] if "$ref" in inner else inner


def _fields(schema: Schema, known: Schema, prefix: str = "") -> Iterator[Schema]:
    schema = _resolved(schema, known)
    for name, field in schema.get("properties", {}).items():
        shape = _resolved(field, known)
        is_list = shape.get("type") == "array"
        item = _resolved(shape.get("items", {}), known) if is_list else shape
        kind = " | ".join(map(repr, item.get("enum", ()))) or item.get("format") or item.get("type")
        yield {
            "name": prefix + name,
            "type": f"list of {kind or 'any'}" if is_list else kind,
            "required": name in schema.get("required", ()),
            "default": field.get("default"),
            "description": field.get("description", ""),
        }
        yield from _fields(item, known, f"{prefix}{name}{'[]' if is_list else ''}.")
