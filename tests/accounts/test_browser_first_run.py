"""A newcomer's whole path, on the real server and worker."""

import openpyxl
from playwright.sync_api import expect

from tests.support.factories import PASSWORD, TOPICS, news
from tests.support.processes import serving


def test_from_the_first_link_to_a_matrix_and_an_answer(transactional_db, new_page, tmp_path):
    workbook = openpyxl.Workbook()
    for text, label in news(150):
        workbook.active.append([text, list(TOPICS).index(label)])
    workbook.save(tmp_path / "新闻.xlsx")
    page = new_page(locale="zh-CN")
    page.set_default_timeout(180_000)
    with serving() as server:
        page.goto(next(line for line in server.process.stdout if "/welcome/" in line).strip())
        page.fill("[name=username]", "主编")
        page.fill("[name=password1]", PASSWORD)
        page.fill("[name=password2]", PASSWORD)
        page.get_by_role("button", name="创建账号").click()

        page.set_input_files("[name=files]", tmp_path / "新闻.xlsx")
        page.fill("[name=label_names]", "体育，财经，汽车")
        page.click("[name=confirm]")
        page.wait_for_url("**/versions/1/")
        expect(page.locator(".matrix").first).to_contain_text("汽车")

        page.locator(".matrix td a").first.click()
        expect(page.locator("main")).to_contain_text("，")
        page.get_by_role("button", name="English").click()
        page.get_by_role("link", name="Classify", exact=True).click()
        page.fill("[name=text]", "球队在主场赢得比赛，教练和球员庆祝联赛冠军。")
        page.get_by_role("button", name="Classify").click()
        expect(page.locator("#answer")).to_contain_text("体育", timeout=120_000)
        expect(page.locator("#answer mark").first).to_be_visible()
