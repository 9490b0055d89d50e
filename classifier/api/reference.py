"""The reference page, drawn on the server from the OpenAPI schema."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

Schema = dict[str, Any]


def reference_page(request: HttpRequest) -> HttpResponse:
    from classifier.api.app import api

    schema = api.get_openapi_schema()
    known, groups = schema["components"]["schemas"], defaultdict(list)
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            call = {"method": method.upper(), "path": path.removeprefix("/api/v1")}
            groups[operation["tags"][0]].append(call | _described(operation, known))
    return render(request, "api/reference.html", {"groups": dict(groups)})


def _described(operation: Schema, known: Schema) -> Schema:
    query = [each for each in operation["parameters"] if each["in"] == "query"]
    query_shape = {"properties": {each["name"]: each["schema"] for each in query}}
    kind, body = _content(operation.get("requestBody", {}))
    status, response = next(iter(operation["responses"].items()))
    return {
        "id": operation["operationId"],
        "summary": operation["summary"].capitalize().replace("iptc", "IPTC"),
        "description": operation.get("description", ""),
        "tables": {
            "Query": list(_fields(query_shape, known)),
            f"Body, as {kind}": list(_fields(body, known)),
            f"Answer, with status {status}": list(_fields(_content(response)[1], known)),
        },
    }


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
