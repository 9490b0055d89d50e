import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from classifier.accounts.tokens import create_token
from tests.support.factories import news
from tests.support.processes import serving

DOCS = Path(__file__).parent.parent.parent / "docs"


@pytest.mark.skipif(
    not os.environ.get("CI") and not all(map(shutil.which, ["bash", "curl", "jq"])),
    reason="the examples use bash, curl and jq",
)
def test_the_api_examples_print_what_they_say(admin, tmp_path):
    page = (DOCS / "api.md").read_text(encoding="utf-8")
    script = "\n".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    rows = [("text", "label"), *news(60)]
    (tmp_path / "news.csv").write_text("\n".join(map(",".join, rows)), encoding="utf-8")
    with serving() as server:
        settings = {"NBWEB": server.url, "TOKEN": create_token(admin, "docs"), "no_proxy": "*"}
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=tmp_path,
            env=os.environ | settings,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
    assert done.stdout.splitlines() == re.findall(r"^#> (.*)", script, re.MULTILINE), done.stderr
