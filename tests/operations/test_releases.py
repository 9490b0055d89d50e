"""What users stored with any release opens whole in this one."""

import json
import sqlite3
import zipfile
from contextlib import closing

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


# Document 1 was tagged twice, and both were undone: in 0.1.0, the second undo did nothing.
# Someone also chose "Keep this" for document 2.
HALF_UNDONE = """
UPDATE classifier_event SET undone = 1 WHERE kind = 'tags';
INSERT INTO classifier_event (id, project_id, user_id, kind, template, "values", undone, created_at)
VALUES (101, 1, 1, 'tags', 'Tagged a document', '{}', 1, datetime()),
    (102, 1, 1, 'tags', 'Undid a change of tags', '{}', 0, datetime()),
    (103, 1, 1, 'datasets', 'Kept the tags of document %(id)s in a conflict', '{"id": 2}', 0,
    datetime());
INSERT INTO classifier_tagchange
    (event_id, document_id, revision, label_ids, origin, old_label_ids, old_origin)
VALUES (101, 1, 2, '[2]', 'picked', '[10]', 'picked'),
    (102, 1, 3, '[10]', 'picked', '[2]', 'picked');
UPDATE classifier_document SET revision = 3 WHERE id = 1;
"""
FINISH_UNDO = """
from classifier.tags.undoing import undo
decided = sorted(TagChange.objects.decisions().values_list("document", flat=True))
first = Event.objects.filter(kind="tags").first()
print(decided, *undo(first, User.objects.get()), Tagging.objects.get(document=1).origin)
"""


def test_the_first_releases_history_gets_its_codes_and_its_undo_can_be_finished(tmp_path):
    with zipfile.ZipFile(HERE / "0.1.0.zip") as archive:
        archive.extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / "data/nbweb.sqlite3")) as database:
        database.executescript(HALF_UNDONE)
    run(tmp_path / "data", "token", "editor")
    assert run(tmp_path / "data", "shell", "-v0", "-c", FINISH_UNDO) == "[1, 2] 1 0 imported\n"
    # The database was copied before its upgrade.
    [copy] = (tmp_path / "data/backups").iterdir()
    with closing(sqlite3.connect(copy)) as old:
        applied = old.execute("SELECT name FROM django_migrations WHERE app = 'classifier'")
        assert applied.fetchall() == [("0001_initial",), ("0002_search",)]


def test_its_backup_restores_into_this_set_ups_database(expected, tmp_path, transactional_db):
    settings = {"NBWEB_DATABASE_URL": environment()["NBWEB_DATABASE_URL"]}
    run(tmp_path / "new", "restore", tmp_path / "backup.zip", **settings)
    found = contents(tmp_path / "new", tmp_path, [1], **settings)
    assert found == expected | {"answers": expected["answers"][:3]}
