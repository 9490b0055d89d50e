"""The drop zone and the preview page, in Chromium."""

from playwright.sync_api import expect

from classifier.models import Project
from tests.support.factories import make_version, news, run_jobs
from tests.support.uploads import csv_bytes, stored


def test_a_dropped_file_is_corrected_and_leads_to_its_version(admin, page_of):
    rows = [(text, label, "甲乙"[n % 2]) for n, (text, label) in enumerate(news(60))]
    content = csv_bytes(rows, ("text", "desk", "label")).decode()
    page = page_of(admin)
    page.goto("/")
    files = page.evaluate_handle(
        """content => {
            const files = new DataTransfer();
            files.items.add(new File([content], "news.csv"));
            return files;
        }""",
        content,
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": files})
    expect(page.locator(".tally")).to_contain_text("甲")
    page.get_by_label("Label", exact=True).select_option(label="desk")
    expect(page.locator(".tally")).to_contain_text("体育")
    page.get_by_role("button", name="Import and train").click()
    page.wait_for_url("**/jobs/*/")
    run_jobs("import", "train")
    page.wait_for_url("**/versions/1/")
    expect(page.get_by_text("60 added")).to_be_visible()
    assert stored(Project.objects.get()) == dict(news(60))


def test_a_folder_travels_as_one_zip(project, admin, page_of, tmp_path):
    for number, (text, label) in enumerate(news(120)):
        (tmp_path / "稿件" / label).mkdir(parents=True, exist_ok=True)
        (tmp_path / "稿件" / label / f"{number}.txt").write_text(text, encoding="utf-8")
    page = page_of(admin)
    page.goto(f"/projects/{project.slug}/datasets/")
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "稿件")
    expect(page.locator(".tally")).to_contain_text("体育")
    page.get_by_role("button", name="Import and train").click()
    page.wait_for_url("**/jobs/*/")
    run_jobs("import")
    assert stored(project) == dict(news(120))


def test_a_file_to_classify_stays_picked_while_a_question_is_answered(project, admin, page_of):
    make_version(project)
    rows = [(text, other) for (text, _), (other, _) in zip(news(9), news(9, 1), strict=True)]
    page = page_of(admin)
    page.goto(f"/projects/{project.slug}/classify-file/")
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": csv_bytes(rows, ("text", "body"))}
    page.get_by_label("File", exact=True).set_input_files(file)
    page.get_by_role("button", name="Classify").click()
    page.get_by_label("Text", exact=True).select_option("body")
    page.get_by_role("button", name="Classify").click()
    page.wait_for_url("**/jobs/*/")
    run_jobs("classify-file")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename == "a-classified.csv"
