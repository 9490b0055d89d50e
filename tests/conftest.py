import ipaddress
import os
import shutil

import pytest
from django.conf import settings
from django.test import Client

from classifier.models import Role
from classifier.projects.lifecycle import create_project
from tests.support.factories import make_user
from tests.support.local_web import local_web

pytest_plugins = ["tests.support.api"]


@pytest.fixture(scope="session")
def django_db_modify_db_settings_xdist_suffix():
    """`tests.settings` parts the workers' databases, in a way that their commands follow too."""


@pytest.fixture
def admin(transactional_db):
    """A site admin. Commits are real, since jobs use threads and start on commit."""
    return make_user("admin", is_superuser=True)


@pytest.fixture
def project(admin):
    return create_project("News", admin)


@pytest.fixture
def editor(project):
    return make_user("editor", project, Role.EDITOR)


@pytest.fixture
def viewer(project):
    return make_user("viewer", project, Role.VIEWER)


@pytest.fixture
def client_of():
    def signed_in(user):
        client = Client()
        client.force_login(user)
        return client

    return signed_in


@pytest.fixture
def admin_client(admin, client_of):
    return client_of(admin)


@pytest.fixture
def web(settings):
    """A web server of the test's own, which outbound requests are allowed to reach."""
    settings.ALLOWED_NETWORKS = [ipaddress.ip_network("127.0.0.1")]
    with local_web() as server:
        yield server


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def new_page(chromium):
    """Opens a page in a browser profile of its own. A script error fails the test."""
    contexts, errors = [], []

    def open_page(**options):
        contexts.append(chromium.new_context(**{"locale": "en"} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda m: "Content Security Policy" in m.text and errors.append(m.text))
        return page

    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page_of(live_server, transactional_db, client_of, new_page):
    """A signed-in person's page on a server with no worker: call `run_jobs` instead."""

    def signed_in(user, **options):
        page = new_page(base_url=live_server.url, **options)
        name = settings.SESSION_COOKIE_NAME
        session = client_of(user).cookies[name].value
        page.context.add_cookies([{"name": name, "value": session, "url": live_server.url}])
        return page

    return signed_in
