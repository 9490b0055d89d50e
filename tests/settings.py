"""The real settings, on a throwaway data folder. NBWEB_TEST_* name PostgreSQL and Redis."""

import atexit
import gc
import os
import shutil
import tempfile
from urllib.parse import urlsplit

for name in [name for name in os.environ if name.startswith("NBWEB_")]:
    if name != "NBWEB_SHARED" and not name.startswith("NBWEB_TEST_"):
        del os.environ[name]
gc.set_threshold(20_000)  # As the command does.
folder = tempfile.mkdtemp(prefix="nbweb-test-")
atexit.register(shutil.rmtree, folder, ignore_errors=True)
# Each of pytest-xdist's workers has a folder, a database and a Redis database of its own.
worker = os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")
broker = os.environ.get("NBWEB_TEST_BROKER_URL", "")
os.environ |= {
    "NBWEB_DATA": folder,
    "NBWEB_TIME_ZONE": "Asia/Shanghai",
    "NBWEB_DATABASE_URL": os.environ.get("NBWEB_TEST_DATABASE_URL", ""),
    "NBWEB_BROKER_URL": broker and urlsplit(broker)._replace(path=f"/{worker}").geturl(),
    # Playwright runs an event loop in the test's thread.
    "DJANGO_ALLOW_ASYNC_UNSAFE": "1",
}

from nbweb.settings import *  # noqa: E402, F403
from nbweb.settings import DATA_DIR, DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if not os.environ["NBWEB_DATABASE_URL"]:
    # A file, as in real use, so that threads and other processes share it.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "nbweb.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
else:
    DATABASES["default"]["TEST"] = {"NAME": f"test_nbweb_{worker}"}
# A lasting connection of a server thread would keep the test database from being dropped.
DATABASES["default"]["CONN_MAX_AGE"] = 0
