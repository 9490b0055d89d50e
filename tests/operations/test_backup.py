import io
import json
import threading
import zipfile

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connection

from classifier import storage
from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.errors import UserError
from classifier.models import Document, Origin
from classifier.operations import backup
from classifier.operations.restore import restore
from classifier.tags.changes import tag_document
from classifier.versions.requests import start_training
from tests.support.factories import make_documents, make_label, make_version, news, run_jobs
from tests.support.processes import nbweb, nbweb_json


def everything():
    tables = [apps.get_model("auth.user"), *apps.get_app_config("classifier").get_models()]
    return {
        table: list(table._base_manager.order_by("pk").values())
        for table in tables
        if table._meta.label_lower not in backup.LEFT_OUT
    }


def put_back(path):
    return restore(path, replace=True, progress=lambda share: None)


def with_manifest(path, **changes):
    with zipfile.ZipFile(path) as old:
        entries = {name: old.read(name) for name in old.namelist()}
    entries["manifest.json"] = json.dumps(json.loads(entries["manifest.json"]) | changes)
    with zipfile.ZipFile(path, "w") as new:
        for name, content in entries.items():
            new.writestr(name, content)


def tables(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "tables/" in name}


@pytest.fixture
def saved(project, tmp_path):
    make_documents(project, news(9))
    make_version(project)
    backup.write_backup(tmp_path / "saved.zip")
    return tmp_path / "saved.zip"


def test_everything_comes_back_by_way_of_an_empty_sqlite_folder(project, editor, tmp_path):
    """On the PostgreSQL set-up, this crosses between the databases both ways."""
    first, *_ = make_documents(project, news(90), title='a "title"\u2028\\n', extra={"列": "值"})
    tag_document(
        project.first_field, first.pk, [make_label(project, "财经").pk], editor, Origin.BLIND
    )
    start_training(project.first_field, editor)
    run_jobs()
    before, model_file = everything(), project.first_field.versions.get().file.name
    model = default_storage.open(model_file).read()
    elsewhere = {"NBWEB_DATA": str(tmp_path / "elsewhere"), "NBWEB_DATABASE_URL": ""}
    nbweb_json("backup", tmp_path / "one.zip")
    assert nbweb_json("restore", tmp_path / "one.zip", **elsewhere)[0]["projects"] == ["news"]
    nbweb_json("backup", tmp_path / "two.zip", **elsewhere)

    [later] = make_documents(project, [("later", "体育")])
    default_storage.delete(model_file)
    with pytest.raises(UserError, match="is missing"):
        backup.write_backup(tmp_path / "two.zip")
    assert zipfile.is_zipfile(tmp_path / "two-incomplete.zip")
    replaced_file = storage.store(project, io.BytesIO(b"later"))
    assert "--replace" in nbweb("restore", tmp_path / "two.zip").stderr
    kept = put_back(tmp_path / "two.zip")
    assert everything() == before
    assert default_storage.open(model_file).read() == model
    assert filtered_documents(project.first_field, DocumentFilter(q="冠军")).exists()
    assert make_documents(project, [("new", None)])[0].pk == later.pk
    assert not default_storage.exists(replaced_file)
    assert zipfile.ZipFile(kept).read(f"files/{replaced_file}") == b"later"
    assert b"later" in zipfile.ZipFile(kept).read("tables/classifier.document.jsonl")


def test_a_backup_is_one_moment_and_blocks_nobody(project, editor, tmp_path):
    def write_meanwhile():
        make_documents(project, [("meanwhile", "体育")])
        connection.close()

    def between_tables(share):
        if share:
            writer = threading.Thread(target=write_meanwhile)
            writer.start()
            writer.join()

    make_documents(project, news(3))
    backup.write_backup(tmp_path / "quiet.zip")
    backup.write_backup(tmp_path / "busy.zip", between_tables)
    assert Document.objects.count() > 20
    assert tables(tmp_path / "busy.zip") == tables(tmp_path / "quiet.zip")


def test_a_damaged_file_changes_nothing(saved):
    whole, before = saved.read_bytes(), everything()
    for broken in (b"", whole[:-30], whole[:200] + b"?" * 8 + whole[208:]):
        saved.write_bytes(broken)
        with pytest.raises(UserError, match="damaged"):
            put_back(saved)
    assert everything() == before


def test_a_damaged_model_is_named_and_replaces_no_sound_one(project, saved):
    name, earlier = project.first_field.versions.get().file.name, saved.read_bytes()
    sound = default_storage.open(name).read()
    for spoilt in (sound[:-100], sound[:900] + b"?" + sound[901:]):
        default_storage.delete(name)
        default_storage.save(name, io.BytesIO(spoilt))
        with pytest.raises(UserError, match=r"damaged: .* \(version 1 of news\)"):
            backup.write_backup(saved)
    assert saved.read_bytes() == earlier
    put_back(saved)
    assert default_storage.open(name).read() == sound


def test_a_restore_that_fails_midway_changes_nothing(saved):
    def fail(share):
        if share > 0.5:
            raise OSError

    before = everything()
    with pytest.raises(OSError):
        restore(saved, replace=True, progress=fail)
    assert everything() == before


def test_a_newer_backup_is_refused(saved):
    applied = json.loads(zipfile.ZipFile(saved).read("manifest.json"))["migrations"]
    before = everything()
    with_manifest(saved, migrations=[*applied, ["classifier", "9999_future"]])
    with pytest.raises(UserError, match="newer nbweb"):
        put_back(saved)
    assert everything() == before


def test_another_file_is_not_overwritten(project, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="is no backup"):
        backup.write_backup(tmp_path / "notes.txt")


def test_an_empty_file_is_filled_and_a_stray_one_left_out(project, saved):
    default_storage.save(f"{project.pk}/.DS_Store", io.BytesIO(b"stray"))
    names = zipfile.ZipFile(saved).namelist()
    saved.write_bytes(b"")
    backup.write_backup(saved)
    assert zipfile.ZipFile(saved).namelist() == names
