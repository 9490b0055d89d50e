from playwright.sync_api import expect

from tests.support.factories import documents_of, make_documents, make_label


def test_search_select_tag_and_undo(project, editor, page_of):
    make_documents(project, [(f"北京 {n}", None) for n in range(60)] + [("上海", None)])
    make_label(project, "本地")
    tagged = documents_of(project).tagged_by_people()
    page = page_of(editor)
    page.goto("/projects/news/documents/")
    page.get_by_role("searchbox").fill("北京")
    page.keyboard.press("Enter")
    expect(page.get_by_text("60 documents")).to_be_visible()
    assert page.url.endswith("/?q=%E5%8C%97%E4%BA%AC")

    boxes = page.get_by_role("checkbox", name="Select", exact=True)
    boxes.nth(1).click()
    boxes.nth(3).click(modifiers=["Shift"])
    expect(page.get_by_text("3 selected")).to_be_visible()
    page.get_by_label("Select all that match").check()
    page.get_by_label("Label for the selection").select_option(label="本地")
    page.get_by_role("button", name="Tag", exact=True).click()
    expect(page.get_by_text("(documents: 60)")).to_be_visible()
    assert tagged.count() == 60
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("60 documents are as they were")).to_be_visible()
    assert tagged.count() == 0

    boxes.first.click()
    page.get_by_label("Select all that match").check()
    boxes.first.click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Deleted a selection (documents: 49)")).to_be_visible()
