import os
import stat

import pytest

from tests.support.processes import nbweb

KEY = {"NBWEB_SECRET_KEY": "hush-hush" * 6}


def test_the_deployment_check_is_clean_behind_https(tmp_path):
    data = tmp_path / "data"
    variables = {"NBWEB_HTTPS": "1", "NBWEB_ALLOWED_HOSTS": "tags.example.com"}
    variables["DJANGO_ALLOW_ASYNC_UNSAFE"] = ""
    done = nbweb("check", "--deploy", "--fail-level", "WARNING", NBWEB_DATA=str(data), **variables)
    assert done.stdout == "System check identified no issues (0 silenced).\n", done.stderr
    assert os.name != "posix" or stat.S_IMODE(data.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"NBWEB_HTTPS": "1"}, "NBWEB_ALLOWED_HOSTS"),
        ({"NBWEB_ALLOWED_HOSTS": "https://tags.example.com"}, "NBWEB_ALLOWED_HOSTS"),
        ({"NBWEB_DATABASE_URL": "postgresql://me:hush-hush/@host/news"}, "NBWEB_DATABASE_URL"),
        ({"NBWEB_DATABASE_URL": "postgresql://me:hush-hush@host"}, "NBWEB_DATABASE_URL"),
        ({"NBWEB_BROKER_URL": "hush-hush@host:6379"}, "NBWEB_BROKER_URL"),
        ({"NBWEB_SECRET_KEY": "hush-hush"}, "NBWEB_SECRET_KEY"),
        ({"NBWEB_S3_BUCKET": "news"}, "NBWEB_SECRET_KEY"),
        ({"NBWEB_S3_PREFIX": "news"} | KEY, "NBWEB_S3_BUCKET"),
        ({"NBWEB_TRUSTED_PROXIES": "nginx"}, "NBWEB_TRUSTED_PROXIES"),
        ({"NBWEB_DATA": __file__}, "NBWEB_DATA"),
    ],
)
def test_a_bad_setting_is_one_plain_message(variables, named):
    done = nbweb("check", **variables)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert named in line
    assert "hush-hush" not in line
