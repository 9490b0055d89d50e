import ssl

import pytest
import trustme
from django.contrib.auth import get_user
from django.test import Client

from classifier.logs import PrivateFormatter
from tests.support.oidc_provider import new_key, running_provider


@pytest.fixture(scope="module")
def provider():
    with running_provider() as provider:
        yield provider


@pytest.fixture
def sign_on(provider, settings, transactional_db):
    settings.OIDC_ISSUER = provider.issuer
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "nbweb", "secret"

    def sign_on(subject, client=None, **changes):
        client = client or Client()
        client.get(provider.approve(client.post("/sign-in/sso/").url, subject, **changes))
        return get_user(client)

    return sign_on


def test_a_new_person_gets_an_account_with_no_rights(admin, sign_on):
    user = sign_on("admin")
    assert (user.username, user.is_superuser) == ("admin-2", False)
    assert sign_on("admin") == user


def test_a_person_connects_their_own_account(editor, viewer, client_of, sign_on):
    sign_on("e-1", client_of(editor))
    assert sign_on("e-1") == editor
    assert sign_on("e-1", client_of(viewer)) == viewer
    editor.is_active = False
    editor.save()
    assert sign_on("e-1").is_anonymous


@pytest.mark.parametrize(
    "fault",
    [{"nonce": "other"}, {"aud": "other"}, {"iss": "other"}, {"exp": 1}, {"key": new_key()}],
)
def test_a_faulty_id_token_is_refused(sign_on, fault):
    assert sign_on("someone", **fault).is_anonymous


def test_an_answer_for_another_browser_is_refused(client, provider, sign_on):
    response = client.get(provider.approve(Client().post("/sign-in/sso/").url, "someone"))
    assert "did not succeed" in response.text
    assert get_user(client).is_anonymous


@pytest.mark.parametrize(("wish", "target"), [("/account/", "/account/"), ("//other.test/", "/")])
def test_it_leads_on_within_the_site_only(client, provider, sign_on, wish, target):
    at_provider = client.post("/sign-in/sso/", {"next": wish}).url
    assert client.get(provider.approve(at_provider, "someone")).url == target


def test_the_name_may_come_from_userinfo(provider, sign_on):
    provider.profile = {"sub": "7", "preferred_username": "李娜"}
    assert sign_on("7", preferred_username=None).username == "李娜"
    assert sign_on("8", preferred_username=None).is_anonymous


def test_the_systems_certificates_are_trusted(
    client, sign_on, settings, monkeypatch, tmp_path, caplog
):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with running_provider(tls) as secure:
        settings.OIDC_ISSUER = secure.issuer
        assert "did not succeed" in client.post("/sign-in/sso/").text
        assert "certificate verify failed" in PrivateFormatter().format(caplog.records[0])
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        client.get(secure.approve(client.post("/sign-in/sso/").url, "someone"))
        assert get_user(client).username == "someone"


def test_the_log_names_the_providers_refusal(client, sign_on, caplog):
    client.get("/sign-in/sso/back/?error=invalid_scope&error_description=No+profile")
    assert "invalid_scope: No profile" in PrivateFormatter().format(caplog.records[0])
