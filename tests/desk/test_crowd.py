from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from classifier.datasets.importing import start_import
from classifier.datasets.uploads import create_upload
from classifier.files.rows import Source
from classifier.files.writers.tables import write_table
from classifier.models import Role, TagChange
from classifier.versions.requests import start_training
from tests.support.desk import Desk, untagged
from tests.support.factories import documents_of, make_documents, make_user, news, run_jobs

EDITORS, TAGS_EACH = 20, 5


def in_thread(work, *arguments):
    try:
        return work(*arguments)
    finally:
        connection.close()


def tag_some(desk):
    ids = []
    for _ in range(TAGS_EACH):
        card = desk.card()
        assert desk.tag(card, "体育").status_code == 200
        ids.append(card["id"])
    return ids


def test_twenty_editors_lose_no_tag_during_an_import_and_a_training(
    project, admin, client_of, tmp_path
):
    make_documents(project, news(150))
    untagged(project, 150)
    write_table(tmp_path / "more.csv", ["text", "label"], news(3000, seed=2))
    upload = create_upload(project, admin, [Source("more.csv", tmp_path / "more.csv")])
    start_import(upload, admin, train=False)
    start_training(project.first_field, admin, "linear")
    editors = [make_user(f"editor{number}", project, Role.EDITOR) for number in range(EDITORS)]
    desks = [Desk(client_of(editor), project) for editor in editors]
    with ThreadPoolExecutor(EDITORS + 2) as pool:
        jobs = [pool.submit(in_thread, run_jobs, kind) for kind in ("import", "train")]
        tagged = list(pool.map(in_thread, [tag_some] * EDITORS, desks))
    assert [job.result()[0].state for job in jobs] == ["done", "done"]
    told = [(pk, editor.pk) for editor, ids in zip(editors, tagged, strict=True) for pk in ids]
    stored = documents_of(project).filter(
        tagged_by__in=[one.pk for one in editors], tags__label__name="体育"
    )
    assert sorted(stored.values_list("pk", "tagged_by")) == sorted(told)
    assert TagChange.objects.count() == EDITORS * TAGS_EACH
