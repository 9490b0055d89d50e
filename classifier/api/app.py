"""The API as a whole: its routers, and the one shape of its errors."""

import logging
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig, SuspiciousOperation
from django.http import Http404, JsonResponse
from django.http.multipartparser import MultiPartParserError
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from classifier.api import (
    classifying,
    datasets,
    documents,
    evaluations,
    feeds,
    jobs,
    labels,
    projects,
    steering,
    tagging,
    versions,
)
from classifier.api.base import ApiError, Bearer, Error
from classifier.services.failures import explain, http_status

logger = logging.getLogger(__name__)


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> Any:
        schema = super().get_openapi_schema(**options)
        error = Error.model_json_schema(ref_template="#/components/schemas/{model}")
        schema["components"]["schemas"] |= error.pop("$defs") | {"Error": error}
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
        for methods in schema["paths"].values():
            for operation in methods.values():
                operation["responses"]["default"] = {"description": "An error", "content": content}
        return schema


api = Api(title="nbweb", version="1", auth=Bearer(), docs_url=None, urls_namespace="api")
for part in (
    classifying,
    projects,
    labels,
    documents,
    tagging,
    datasets,
    versions,
    evaluations,
    steering,
    feeds,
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
            return ApiError(422, first["msg"], _field_at(first["loc"]))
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


def _field_at(location: tuple[str | int, ...]) -> str | None:
    # It starts with the part of the request and, for a body, the name of the view's argument.
    return ".".join(map(str, location[2 if location[0] == "body" else 1 :])) or None


for kind in (Exception, Http404, HttpError, ValidationError, AuthenticationError):
    api.add_exception_handler(kind, lambda _, error: error_response(_as_api_error(error)))  # type: ignore[arg-type]
