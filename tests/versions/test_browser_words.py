from django.urls import reverse
from playwright.sync_api import expect

from classifier.versions.requests import start_training
from tests.support.factories import make_documents, news, run_jobs


def test_from_a_pasted_text_to_muting_a_word(project, editor, page_of):
    make_documents(project, news(60))
    start_training(project.first_field, None, "linear")
    run_jobs("train", "words")
    page = page_of(editor)
    page.goto(reverse("classify", args=[project.slug]))
    page.get_by_role("button", name="Classify").click()
    expect(page.get_by_role("alert")).to_contain_text("Paste an article first")

    page.get_by_label("Text").fill("今天，球队，主场，比赛，教练，球员，进球，银行")
    page.get_by_role("button", name="Classify").click()
    expect(page.locator(".answer-head h2")).to_have_text("体育")
    expect(page.locator("article mark.against", has_text="银行")).to_be_visible()
    page.get_by_role("button", name="财经").click()
    expect(page.locator("article mark.for", has_text="银行")).to_be_visible()

    page.get_by_role("link", name="银行").click()
    page.get_by_role("button", name="Mute this word").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Muted")
