import pytest
from django.test import Client

from classifier.accounts.tokens import create_token


class Caller:
    """Calls the API. A path with no leading slash is under the project `news`."""

    def __init__(self, token):
        self.client = Client(headers={"Authorization": f"Bearer {token}"})

    def __call__(self, method, path, body=None, *, status=None, **form):
        url = f"/api/v1{path}" if path.startswith("/") else f"/api/v1/projects/news/{path}"
        send = getattr(self.client, method.lower())
        if form or method == "GET":
            response = send(url.rstrip("/"), form)
        else:
            response = send(url.rstrip("/"), body or "", content_type="application/json")
        assert response.status_code in ([status] if status else range(200, 300)), response.text
        is_json = response.get("Content-Type", "").startswith("application/json")
        return response.json() if is_json and response.content else response


@pytest.fixture
def api_of():
    return lambda user, **limits: Caller(create_token(user, "test", **limits))


@pytest.fixture
def api(project, admin, api_of):
    return api_of(admin)
