import os
from ipaddress import ip_network

import pytest

from tests.support import wordpress


@pytest.fixture(scope="session")
def installed_wordpress():
    if not wordpress.IS_INSTALLED:
        missing = "Debian's wordpress, php-cli, php-mysql and mariadb-server are not installed"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
    with wordpress.running_wordpress() as site:
        yield site


@pytest.fixture
def wp(installed_wordpress, settings):
    """A real WordPress with no posts, which outbound requests are allowed to reach."""
    settings.ALLOWED_NETWORKS = [ip_network("127.0.0.1")]
    installed_wordpress.empty()
    return installed_wordpress
