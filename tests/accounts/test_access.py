"""Every address, as each role and as an outsider. A new one must be listed here to pass."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from classifier.accounts.tokens import create_token
from classifier.api.app import api
from classifier.models import Role
from classifier.projects.lifecycle import create_project
from tests.support.factories import make_user
from tests.support.furnished import api_parts, furnish, no_trace, pages

PEOPLE = ["anyone", "outsider", "viewer", "editor", "admin", "site admin"]
LEAST = {
    "anyone": "healthz readyz language sign-in sign-out sso sso-back link label-feed",
    "outsider": "projects account tokens token-revoke shown-once api-reference",
    "viewer": """rules
        explore project history event differences jobs job download download-file export
        documents documents-count document document-answer document-similar
        datasets dataset dataset-imported dataset-report dataset-file column-taken labels
        keyword-completions coverage coverage-workbook coverage-unlabelled
        versions version version-documents version-report version-file version-lists ranking
        version-predictions word-table
        comparison comparison-documents evaluations evaluation evaluation-rows evaluation-report
        predictions classify classify-file words word word-lists
        word-table bylines auto-tagging""",
    "editor": """document-unflag label label-words
        desk desk-labels desk-progress desk-next desk-save desk-leave desk-skipped
        conflicts documents-change compare version-diagnostics word-steer""",
    "admin": """rule rule-state topic join-topics proposal coverage-story
        fields field-rename field-delete
        project-settings project-delete members member invite withdraw job-cancel event-undo
        upload preview preview-tally document-erase dataset-discard dataset-undo column-take
        labels-sheet labels-change
        labels-iptc label-merge keyword-upload keyword-pairs keyword-pair keyword-merge
        label-retire train version-upload version-decide evaluation-delete drift
        feeds feed feed-add feed-fetch feed-remove webhooks webhook webhook-test webhook-resend
        wordpress wordpress-settings wordpress-login wordpress-check wordpress-disconnect
        wordpress-write-back wordpress-undo wordpress-trust
        outbound-resume
        webhook-remove delivery-resend label-feed-add label-feed-revoke semantic""",
    "site admin": """accounts account-change account-password project-new upload-new sample
        wordpress-new""",
}
LEAST_TO_POST = {
    "editor": "document evaluations word-lists bylines",
    "admin": "rules explore labels label auto-tagging",
}
# Of the API's other calls, a viewer may make those that read, and an admin all.
API_LEAST = {
    "outsider": "list_projects",
    "viewer": "classify classify_link classify_file export_documents",
    "editor": """add_documents delete_document next_document tag_document skip_document
        flag_document change_documents settle_suspect list_conflicts settle_a_conflict
        clear_flag propose_label compare_versions evaluate_file give_word set_word_list""",
    "admin": """list_members list_invitations list_feeds list_webhooks list_deliveries
        get_wordpress preview_write_back list_wordpress_writes
        list_label_feeds""",
    "site admin": "create_project",
}


def least_of(table):
    return {name: person for person, names in table.items() for name in names.split()}


def around(needed):
    """Everyone who must be refused, and the first who is not."""
    return PEOPLE[: PEOPLE.index(needed) + 1]


@pytest.fixture
def people(project, admin, editor, viewer):
    outsider = make_user("outsider", create_project("Other", None), Role.ADMIN)
    owner = make_user("owner", project, Role.ADMIN)
    return dict(zip(PEOPLE, [None, outsider, viewer, editor, owner, admin], strict=True))


def test_every_address(project, admin, people, client_of):
    parts = furnish(project, admin)
    assert list(faults_of_pages(parts, people, client_of)) == []
    assert list(faults_of_api(parts, people)) == []


def faults_of_pages(parts, people, client_of):
    least, least_to_post = least_of(LEAST), least_of(LEAST) | least_of(LEAST_TO_POST)
    clients = {person: client_of(user) if user else Client() for person, user in people.items()}
    for name, address in pages(parts):
        if name == "sign-out":
            continue
        for method, needed in (("get", least[name]), ("post", least_to_post[name])):
            for person in around(needed):
                with no_trace():
                    response = getattr(clients[person], method)(address)
                status, allowed = response.status_code, PEOPLE.index(person) >= PEOPLE.index(needed)
                if status == 302 and response["Location"].startswith("/sign-in/"):
                    status = 401
                hidden = person == "outsider" and address.startswith("/projects/")
                refusals = [401] if person == "anyone" else [404] if hidden else [303, 403, 405]
                if status in (401, 403) if allowed else status not in refusals:
                    yield name, method, person, status
            # A row of one project is not reached through another.
            if re.search(r"^/projects/news/.*/\d+", address):
                with no_trace():
                    borrowed = address.replace("/news/", "/other/")
                    status = getattr(clients["outsider"], method)(borrowed).status_code
                if status not in (303, 400, 404, 405):
                    yield name, method, "through another project", status


def faults_of_api(parts, people):
    least = least_of(API_LEAST)
    tokens = {person: create_token(user, "walk") if user else "" for person, user in people.items()}
    schema = api.get_openapi_schema()
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            name = operation["operationId"]
            needed = least.get(name, "viewer" if method == "get" else "admin")
            for person in around(needed):
                address = path.format(**api_parts(path, parts))
                status = call(method, address, operation, tokens[person])
                allowed = PEOPLE.index(person) >= PEOPLE.index(needed)
                refusals = {"anyone": [401], "outsider": [404, 403]}.get(person, [403])
                if status in (401, 403, 500) if allowed else status not in refusals:
                    yield name, person, status


# The least that gets each call past its checks of the input.
BODIES = {
    "classify": {"texts": []},
    "create_project": {"name": "x"},
    "set_member invite": {"role": "viewer"},
    "add_label propose_label add_field rename_field": {"name": "x"},
    "import_column": {"column": "x"},
    "add_rule": {"query": "x", "label": "x"},
    "change_rule": {"paused": True},
    "join_topics": {"topics": []},
    "connect_wordpress": {"url": "http://127.0.0.1:9/", "username": "x", "password": "x"},
    "change_wordpress_login": {"username": "x", "password": "x"},
    "change_wordpress": {"paused": True},
    "undo_wordpress_writes": {"since": None},
    "add_label_list": {"text": "x"},
    "merge_label": {"into": 1},
    "add_documents": {"documents": []},
    "tag_document settle_suspect": {"labels": []},
    "change_documents": {"action": "untag", "ids": [1]},
    "settle_a_conflict": {"keep": "stored"},
    "compare_versions": {"old": 1, "new": 2},
    "give_word": {"word": "x"},
    "set_word_list": {"entries": []},
    "set_auto_tagging": {"on": False},
    "add_feed add_webhook change_webhook": {"url": "http://127.0.0.1:9/"},
    "preview_feed classify_link": {"url": "no address"},
    "change_project change_label change_feed": {"name": "x"},
}


def call(method, address, operation, token):
    send = getattr(Client(headers={"Authorization": f"Bearer {token}"}), method)
    name = operation["operationId"]
    body = next((body for names, body in BODIES.items() if name in names.split()), {})
    with no_trace():
        if "multipart/form-data" in operation.get("requestBody", {}).get("content", {}):
            return send(address, {"file": SimpleUploadedFile("a.csv", b"text\na")}).status_code
        return send(address, body, content_type="application/json").status_code
