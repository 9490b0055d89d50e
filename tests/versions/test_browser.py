import json

from playwright.sync_api import expect

from tests.support.factories import make_documents, run_jobs
from tests.support.stories import stories, train


def test_an_admin_reads_a_report_compares_rolls_back_and_evaluates(
    project, admin, page_of, tmp_path
):
    rows = stories(150, seed=1)
    make_documents(project, stories(120))
    make_documents(project, [*rows[1:], (rows[0][0], "汽车")], is_test=True)
    train(project)
    page = page_of(admin)
    page.goto(f"/projects/{project.slug}/versions/")
    page.get_by_role("button", name="Train a version").click()
    expect(page.get_by_text("Waiting for the worker")).to_be_visible()
    run_jobs("train")
    expect(page.get_by_role("heading", level=1)).to_have_text("Version 2 Live")

    run_jobs("report-extras")
    expect(page.get_by_text("While the line rises")).to_be_visible()
    expect(page.locator("#advice")).to_contain_text("500 more tags")
    page.get_by_role("link", name="Shares").click()
    expect(page.locator(".matrix td.miss")).to_have_text("2%")
    page.locator(".matrix td.miss a").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("汽车 taken for 体育 1")
    expect(page.get_by_role("link", name=rows[0][0])).to_be_visible()

    page.get_by_role("link", name="Versions").click()
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("Waiting for the worker")).to_be_visible()
    run_jobs("compare")
    expect(page.get_by_text("Too close to call")).to_be_visible()
    page.get_by_role("link", name="Versions").click()
    page.get_by_role("button", name="Roll back to this").click()
    expect(page.get_by_text("Version 1 is pinned")).to_be_visible()

    path = tmp_path / "later.jsonl"
    path.write_text("\n".join(json.dumps({"text": t, "label": label}) for t, label in rows[:9]))
    page.get_by_role("link", name="Batch evaluation").click()
    page.get_by_label("Labelled file").set_input_files(path)
    page.get_by_role("button", name="Evaluate").click()
    expect(page.get_by_text("Waiting for the worker")).to_be_visible()
    run_jobs("evaluate")
    with page.expect_download() as download:
        page.get_by_role("link", name="Predictions (xlsx)").click()
    assert download.value.suggested_filename == "later-v1.xlsx"
