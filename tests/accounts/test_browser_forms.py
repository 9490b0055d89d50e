import time

from playwright.sync_api import expect

from classifier.accounts import links, tokens
from classifier.models import Token
from tests.support.factories import PASSWORD

# Playwright's own second click would wait for the first one's page.
CLICK_TWICE = "button => { button.click(); setTimeout(() => button.click(), 100) }"


def slow_down(monkeypatch, module, name):
    work = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a, **k: (work(*a, **k), time.sleep(0.4))[0])


def test_double_clicks_make_one_account_and_one_token(
    live_server, transactional_db, new_page, monkeypatch
):
    slow_down(monkeypatch, links, "use_link")
    slow_down(monkeypatch, tokens, "create_token")
    page = new_page(base_url=live_server.url)
    page.goto(f"/welcome/{links.first_admin_link()}/")
    for name, value in {"username": "主编", "password1": PASSWORD, "password2": PASSWORD}.items():
        page.fill(f"[name={name}]", value)
    page.get_by_role("button", name="Create the account").evaluate(CLICK_TWICE)
    expect(page.get_by_text("Start with your own articles")).to_be_visible()

    page.goto("/account/tokens/")
    page.fill("[name=name]", "cms")
    page.get_by_role("button", name="Make the token").evaluate(CLICK_TWICE)
    secret = page.input_value("#secret")
    page.reload()
    page.get_by_role("button", name="中文").click()
    expect(page.get_by_role("button", name="English")).to_be_visible()
    assert page.input_value("#secret") == secret
    assert Token.objects.get().start == secret[:8]
    page.locator("main button:visible").click()
    page.wait_for_url("**/tokens/")
    page.go_back()
    expect(page.locator("main .empty")).to_be_visible()
