"""What users stored with any release opens whole in this one."""

import json
import zipfile

import pytest

from tests.releases.keep import HERE, RECIPES, contents, run
from tests.support.processes import environment


@pytest.fixture(params=sorted(HERE.glob("*.zip")), ids=lambda path: path.stem)
def expected(request, tmp_path):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    kept = json.loads((tmp_path / "expected.json").read_text(encoding="utf-8"))
    for answer in kept["answers"]:
        answer[-1] = pytest.approx(answer[-1], abs=1e-4)
    return kept


def test_there_is_a_release_to_open():
    assert list(HERE.glob("*.zip"))


def test_its_data_folder_opens(expected, tmp_path):
    assert contents(tmp_path / "data", tmp_path, range(1, len(RECIPES) + 1)) == expected


def test_its_backup_restores_into_this_set_ups_database(expected, tmp_path, transactional_db):
    settings = {"NBWEB_DATABASE_URL": environment()["NBWEB_DATABASE_URL"]}
    run(tmp_path / "new", "restore", tmp_path / "backup.zip", **settings)
    found = contents(tmp_path / "new", tmp_path, [1], **settings)
    assert found == expected | {"answers": expected["answers"][:3]}
