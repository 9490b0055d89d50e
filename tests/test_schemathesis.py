"""Generated calls, valid and not, against the OpenAPI schema. In process, and with no worker."""

import socket
from copy import deepcopy

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from classifier.accounts.tokens import create_token
from classifier.api.app import api
from classifier.integrations import outbound
from tests.support.furnished import api_parts, furnish, no_trace

EXAMPLES = 12


@pytest.fixture
def contained(monkeypatch):
    """No generated address is looked up, and no request closes the test's transaction."""

    def refuse(*arguments):
        raise socket.gaierror

    monkeypatch.setattr(outbound, "allowed_addresses", refuse)
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def operations():
    """Without the slug, which would take longer to generate than the calls take."""
    raw = deepcopy(dict(api.get_openapi_schema()))
    for methods in raw["paths"].values():
        for call in methods.values():
            call["parameters"] = [one for one in call["parameters"] if one["name"] != "slug"]
    raw["paths"] = {path.replace("{slug}", "news"): calls for path, calls in raw["paths"].items()}
    schema = schemathesis.openapi.from_dict(raw)
    schema.app = get_wsgi_application()
    return [result.ok() for result in schema.get_all_operations()]


def fuzz(operation, known, headers):
    """Returns the statuses. Most calls get real ids, to get past their look-ups."""
    statuses = []
    valid, invalid = (operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

    @given(valid | invalid)
    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    def call(case):
        if len(statuses) % 4 != 3:
            case.path_parameters = {name: known[name] for name in case.path_parameters or ()}
        checks = [not_a_server_error, response_schema_conformance]
        with no_trace():
            statuses.append(case.call_and_validate(headers=headers, checks=checks).status_code)

    call()
    return statuses


def test_no_call_gives_a_server_error(project, admin, viewer, contained):
    parts = furnish(project, admin)
    headers = {"Authorization": f"Bearer {create_token(admin, 'test')}"}
    statuses = [fuzz(one, api_parts(one.path, parts), headers) for one in operations()]
    assert sum(min(each) < 300 for each in statuses) > 0.75 * len(statuses)
