"""The committed Chinese catalogue covers every message in the source."""

import gettext
import os
import shutil
import subprocess
import sys
from pathlib import Path

import polib
import pytest

ROOT = Path(__file__).parent.parent
CATALOGUE = Path("classifier/locale/zh_Hans/LC_MESSAGES/django.po")


@pytest.mark.skipif(
    not os.environ.get("CI") and not shutil.which("xgettext"), reason="needs GNU gettext"
)
def test_every_message_is_translated(tmp_path):
    for name in ("classifier", "templates"):
        ignored = shutil.ignore_patterns("__pycache__", "django.*")
        shutil.copytree(ROOT / name, tmp_path / name, ignore=ignored)
    (tmp_path / "found.py").write_text("LOCALE_PATHS = ['classifier/locale']")
    command = [sys.executable, "-m", "django", "makemessages", "-l", "zh_Hans", "--settings=found"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with (ROOT / CATALOGUE.with_suffix(".mo")).open("rb") as compiled:
        known = gettext.GNUTranslations(compiled)._catalog

    def key(entry):
        text = f"{entry.msgctxt}\x04{entry.msgid}" if entry.msgctxt else entry.msgid
        return (text, 0) if entry.msgid_plural else text

    found = polib.pofile(str(tmp_path / CATALOGUE))
    assert len(found) > 500
    assert [entry.msgid for entry in found if key(entry) not in known] == []
