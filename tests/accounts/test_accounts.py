from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from classifier.accounts import links
from classifier.accounts.members import set_role
from classifier.accounts.tokens import create_token, find_token
from classifier.accounts.users import named_account
from classifier.models import Link, Role, SignInAttempt, Token
from tests.support.factories import PASSWORD, make_user
from tests.support.processes import nbweb, nbweb_json


def sign_up(address, name):
    fields = {"username": name, "password1": PASSWORD, "password2": PASSWORD}
    return Client().post(address, fields, follow=True)


def sign_in(name, password=PASSWORD, address="127.0.0.1"):
    fields = {"username": name, "password": password}
    return Client().post("/sign-in/", fields, REMOTE_ADDR=address)


def test_the_first_link_makes_one_admin(transactional_db):
    named_account("script", site_admin=True)
    first, second = links.first_admin_link(), links.first_admin_link()
    assert "Start with your own articles" in sign_up(f"/welcome/{second}/", "主编").text
    assert User.objects.get(username="主编").is_superuser
    for secret in (first, second, "guess"):
        assert "has been used" in sign_up(f"/welcome/{secret}/", "intruder").text
    assert links.first_admin_link() is None
    assert not User.objects.filter(username="intruder").exists()


def test_a_weak_password_does_not_spend_the_link(transactional_db):
    address = f"/welcome/{links.first_admin_link()}/"
    page = Client().post(address, {"username": "a", "password1": "123", "password2": "123"})
    assert "too short" in page.text
    assert sign_up(address, "a").redirect_chain


def test_an_invitation_works_once(project, admin_client):
    address = admin_client.post("/projects/news/members/invite/", {"role": 2}, follow=True).context[
        "secret"
    ]
    assert sign_up(address, "new").redirect_chain == [("/projects/news/", 302)]
    assert project.members.get(user__username="new").role == Role.EDITOR
    assert sign_up(address, "another").status_code == 400


def test_an_invitation_never_lowers_a_role(project, admin, editor, client_of):
    client_of(editor).post(f"/welcome/{links.invite(project, Role.VIEWER, admin)}/")
    assert project.members.get(user=editor).role == Role.EDITOR


def test_an_invitation_ends_with_time_or_with_its_maker(project, admin):
    late = links.invite(project, Role.EDITOR, admin)
    Link.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert sign_up(f"/welcome/{late}/", "new").status_code == 400
    leaver = make_user("leaver", project, Role.ADMIN)
    kept_back = links.invite(project, Role.ADMIN, leaver)
    set_role(project, leaver, None, admin)
    assert sign_up(f"/welcome/{kept_back}/", "new").status_code == 400


def test_a_password_link_ends_sessions_and_tokens(editor, admin_client, client_of):
    token = create_token(editor, "cms")
    old_session = client_of(editor)
    address = admin_client.post(f"/accounts/{editor.pk}/password/", follow=True).context["secret"]
    Client().post(
        address, {"new_password1": "另一个很长的密码啊", "new_password2": "另一个很长的密码啊"}
    )
    assert old_session.get("/").status_code == 302
    assert find_token(token) is None
    assert sign_in("editor", "另一个很长的密码啊").status_code == 302


def test_deactivating_ends_sessions_and_tokens(editor, admin_client, client_of):
    client, idle = client_of(editor), client_of(editor)
    secret = client.post("/account/tokens/", {"name": "cms"}, follow=True).context["secret"]
    assert find_token(secret).user == editor
    admin_client.post(f"/accounts/{editor.pk}/", {"active": "False"})
    assert client.get("/").status_code == 302
    assert find_token(secret) is None
    assert sign_in("editor").status_code == 200
    admin_client.post(f"/accounts/{editor.pk}/", {"active": "True"})
    assert idle.get("/").status_code == 302
    assert admin_client.get("/").status_code == 200
    assert find_token(secret) is None


def test_tokens_are_stored_hashed_and_revoked_by_their_owner(editor, viewer, client_of):
    secret = (
        client_of(editor).post("/account/tokens/", {"name": "cms"}, follow=True).context["secret"]
    )
    assert secret[8:] not in str(Token.objects.values().get())
    address = f"/account/tokens/{Token.objects.get().pk}/revoke/"
    client_of(viewer).post(address)
    assert find_token(secret)
    client_of(editor).post(address)
    assert find_token(secret) is None


def test_the_token_command(project):
    [printed] = nbweb_json("token", "cms", "--project", "News")
    token = find_token(printed["token"])
    assert (token.project, token.user.is_superuser) == (project, False)
    assert project.members.get(user=token.user).role == Role.EDITOR
    assert nbweb("token", "no spaces").stderr.startswith("A user name has up to 150")


def test_guessing_passwords_is_limited(editor):
    assert {sign_in("editor", "wrong").status_code for _ in range(10)} == {200}
    assert sign_in("editor").status_code == 429
    assert sign_in("editor", address="127.0.0.2").status_code == 302
    SignInAttempt.objects.update(created_at=timezone.now() - timedelta(minutes=16))
    assert sign_in("editor").status_code == 302


def test_the_password_command_ends_tokens(editor, monkeypatch):
    token = create_token(editor, "cms")
    monkeypatch.setattr("getpass.getpass", lambda prompt: "另一个很长的密码啊")
    call_command("changepassword", "editor")
    assert find_token(token) is None
    assert sign_in("editor", "另一个很长的密码啊").status_code == 302


def test_adding_a_member_again_leaves_their_role(project, admin_client):
    owner = make_user("owner", project, Role.ADMIN)
    page = admin_client.post("/projects/news/members/", {"user": "owner", "role": 2})
    assert "is a member already" in page.text
    assert project.members.get(user=owner).role == Role.ADMIN


def test_the_only_admin_cannot_leave(project, admin, client_of):
    owner = make_user("owner", project, Role.ADMIN)
    set_role(project, admin, None, admin)
    address = f"/projects/news/members/{project.members.get().pk}/"
    assert "only admin" in client_of(owner).post(address, {"remove": ""}).text


@pytest.mark.parametrize(
    ("header", "word"), [("zh-CN,zh", "登录"), ("zh-TW", "登录"), ("fr", "Sign in")]
)
def test_pages_follow_the_browsers_language(transactional_db, client, header, word):
    assert f"<h1>{word}</h1>" in client.get("/sign-in/", headers={"Accept-Language": header}).text
