"""`sogou_news` through the browser to a confusion matrix, on a server that has just started.

python -m benchmarks.first_minute [PATH/TO/nbweb]

Name the command of a new install to include the compiling of its first training.
"""

import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.harness.corpora import corpus_path, read_rows
from benchmarks.harness.deployment import NBWEB
from benchmarks.newcomer import PASSWORD, started
from classifier.files.writers.tables import write_workbook

ARTICLES = 13_990
# A cell holds 32,767, and a carriage return takes seven of them.
CELL_CHARACTERS = 25_000


def sign_up(page: Page, link: str) -> None:
    page.goto(link)
    for name, value in (("username", "admin"), ("password1", PASSWORD), ("password2", PASSWORD)):
        page.fill(f"[name={name}]", value)
    page.click("button.primary")


def seconds_to_matrix(command: list[str], file: Path, names: list[str], page: Page) -> float:
    with tempfile.TemporaryDirectory() as folder, started(command, Path(folder)) as server:
        link = re.search(r"http\S+/welcome/\S+", Path(folder, "server.log").read_text())[0]
        sign_up(page, link)
        start = time.perf_counter()
        page.set_input_files("[name=files]", file)
        if names:
            page.fill("[name=label_names]", "\n".join(names))
        page.click("[name=confirm]")
        page.wait_for_selector(".matrix")
        seconds = time.perf_counter() - start
        assert server.process.is_running() and "体育" in page.inner_text(".matrix")
        counts = re.search(r"([\d,]+) added, (\d+) repeated", page.inner_text("main")).groups()
        assert sum(int(count.replace(",", "")) for count in counts) == ARTICLES
        return seconds


def main() -> None:
    command = [str(Path(sys.argv[1]).absolute())] if sys.argv[1:] else list(NBWEB)
    rows = read_rows("sogou_news", "train")
    names = sorted({row["label"] for row in rows})
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        sheet = Path(folder, "sogou.xlsx")
        cells = ([row["text"][:CELL_CHARACTERS], names.index(row["label"])] for row in rows)
        write_workbook(sheet, {"Sheet1": cells})
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(600_000)
        print("| File | From the drop to the matrix, s |\n|---|--:|")
        for title, file, typed in (
            ("JSON Lines, 54 MB", corpus_path("sogou_news", "train"), []),
            ("xlsx with no header, and label numbers", sheet, names),
        ):
            print(f"| {title} | {seconds_to_matrix(command, file, typed, page):.0f} |", flush=True)


if __name__ == "__main__":
    main()
