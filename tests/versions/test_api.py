from tests.support.factories import make_documents
from tests.support.stories import stories, train


def test_an_admin_keeps_and_deletes_versions(project, api):
    make_documents(project, stories(12))
    train(project, holdout=0.25, after_upload=True)
    api("PUT", "versions/1/keep")
    for _ in range(3):
        train(project, holdout=0.25, after_upload=True)
    standing = {v["number"]: (v["kept"], v["pruned"]) for v in api("GET", "versions")["items"]}
    assert standing == {1: (True, False), 2: (False, True), 3: (False, False), 4: (False, False)}
    assert len(api("GET", "versions/2/predictions").getvalue().splitlines()) == 1 + 3
    api("GET", "versions/2/file", status=400)
    api("DELETE", "versions/4", status=400)
    api("DELETE", "versions/1")
    api("GET", "versions/1", status=404)
