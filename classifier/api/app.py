"""The API as a whole: its routers, and the one shape of its errors."""

import logging
from functools import cached_property
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig, SuspiciousOperation
from django.http import Http404, JsonResponse
from django.http.multipartparser import MultiPartParserError
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from classifier.api import coverage, datasets, documents, jobs, predictions, rules, tags, topics
from classifier.api.base import ApiError, Bearer, Error
from classifier.api.desk import proposals, tagging
from classifier.api.integrations import feeds, webhooks, wordpress
from classifier.api.projects import fields, keywords, labels, lifecycle
from classifier.api.versions import comparisons, evaluations, listing, steering
from classifier.jobs.failures import explain, http_status

logger = logging.getLogger(__name__)

PREFIX = "/api/v1/"
# The calls that `base.field_for` serves.
FIELD_GROUPS = {
    "Classify",
    "Labels",
    "Rules",
    "Documents",
    "Tags",
    "Versions",
    "Evaluations",
    "Words and auto-tagging",
}
FIELD_PARAMETER = {
    "in": "query",
    "name": "field",
    "schema": {"type": "string", "description": "A field's name. By default, the first."},
}


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> Any:
        return self._schema

    @cached_property
    def _schema(self) -> Any:
        """Made once: it is slow to make, and anyone may ask for it."""
        schema = super().get_openapi_schema(path_prefix=PREFIX)
        error = Error.model_json_schema(ref_template="#/components/schemas/{model}")
        schema["components"]["schemas"] |= error.pop("$defs") | {"Error": error}
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
        for methods in schema["paths"].values():
            for operation in methods.values():
                operation["responses"]["default"] = {"description": "An error", "content": content}
                if FIELD_GROUPS.intersection(operation["tags"]):
                    operation["parameters"].append(FIELD_PARAMETER)
        return schema


api = Api(title="nbweb", version="1", auth=Bearer(), docs_url=None, urls_namespace="api")
for part in (
    predictions,
    lifecycle,
    fields,
    labels,
    keywords,
    proposals,
    rules,
    topics,
    coverage,
    documents,
    tagging,
    tags,
    datasets,
    listing,
    comparisons,
    evaluations,
    steering,
    feeds,
    wordpress,
    webhooks,
    jobs,
):
    api.add_router("", part.router)


def error_response(error: ApiError) -> JsonResponse:
    body = {"error": {"field": error.field, "message": error.message}}
    return JsonResponse(body, status=error.status, headers=error.headers)


def _as_api_error(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case ValidationError(errors=[first, *_]):
            return _invalid(first)
        case AuthenticationError():
            message = "Send a valid token in the header Authorization: Bearer TOKEN."
            return ApiError(401, message, None, **{"WWW-Authenticate": "Bearer"})
        case PermissionDenied():
            return ApiError(403, "This token, or its owner's role, does not allow that.")
        case Http404():
            return ApiError(404, "There is no such thing, or this token may not see it.")
        case RequestDataTooBig() | HttpError(__cause__=RequestDataTooBig()):
            megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
            return ApiError(413, f"The body is over the limit of {megabytes} MB.")
        case HttpError() | SuspiciousOperation() | MultiPartParserError():
            return ApiError(400, f"The body cannot be read: {error.__cause__ or error}")
    if reason := explain(error):
        return ApiError(http_status(error), str(reason))
    logger.error("An API call failed", exc_info=error)
    return ApiError(500, "Something went wrong on the server. Its log says what.")


def _invalid(error: dict[str, Any]) -> ApiError:
    # The place starts with the part of the request and, for a body, the view's name for it.
    place = error["loc"]
    field = ".".join(map(str, place[2 if place[0] == "body" else 1 :])) or None
    if error["type"] == "extra_forbidden":
        return ApiError(422, "There is no such field. /api/v1/docs lists them.", field)
    if error["type"] == "missing" and not field:
        return ApiError(422, "This call needs a JSON object as its body.")
    return ApiError(422, error["msg"].removeprefix("Value error, "), field)


for kind in (Exception, Http404, HttpError, ValidationError, AuthenticationError):
    api.add_exception_handler(kind, lambda _, error: error_response(_as_api_error(error)))  # type: ignore[arg-type]
