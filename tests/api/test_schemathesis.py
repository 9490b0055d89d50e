"""Generated calls, valid and not, against the OpenAPI schema. In process, and with no worker."""

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from hypothesis import HealthCheck, Phase, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from classifier.api.app import api
from classifier.services.tokens import create_token
from tests.factories import make_documents, make_version, news

config = schemathesis.Config.from_dict({"seed": 1, "phases": {"coverage": {"enabled": False}}})
schema = schemathesis.openapi.from_dict(dict(api.get_openapi_schema()), config=config)
schema.app = get_wsgi_application()


@pytest.fixture
def known(project, admin):
    """Real values for the path, so that the calls get past their look-ups."""
    [document, *_] = make_documents(project, [*news(6), ("untagged", None)])
    label = make_version(project).label_ids[0]
    ids = {"documents": document.pk, "suspects": document.pk, "labels": label}
    return create_token(admin, "test"), ids | {"datasets": document.dataset_id}


@schema.parametrize()
@settings(
    max_examples=12,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
def test_no_call_gives_a_server_error(case, known):
    token, ids = known
    if "slug" in case.path_parameters:
        case.path_parameters["slug"] = "news"
    for kind, pk in ids.items():
        if f"/{kind}/{{id}}" in case.path and len(str(case.path_parameters.get("id"))) % 2:
            case.path_parameters["id"] = pk
    case.call_and_validate(
        headers={"Authorization": f"Bearer {token}"},
        checks=[not_a_server_error, response_schema_conformance],
    )
