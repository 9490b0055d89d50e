import pytest

from tests.support.desk import Desk


@pytest.fixture
def desk(project, editor, client_of):
    return Desk(client_of(editor), project)


@pytest.fixture
def other(project, admin_client):
    return Desk(admin_client, project)
