"""Markup, formulas, quotes and line breaks, in every text that users supply."""

import csv
import io
from xml.etree import ElementTree

import lxml.html
import openpyxl

from classifier.datasets.exports import write_export
from classifier.documents.filters import DocumentFilter
from classifier.files import Choices, Source, read
from classifier.files.text import unescape
from classifier.models import Delivery
from tests.support.furnished import AWKWARD, WITH_BREAKS, furnish, pages


def faults_of_html(content):
    for element in lxml.html.document_fromstring(content.strip() or "<p>").iter("*"):
        inline_script = element.tag == "script" and not (element.get("src") or element.get("type"))
        if element.tag in ("xss", "style") or inline_script:
            yield element.tag
        for name, value in element.attrib.items():
            is_script = name in ("href", "src", "action") and value.startswith("javascript:")
            if "xss" in name or name == "style" or name.startswith("on") or is_script:
                yield f"{element.tag} {name}"


def faults_of_table(content):
    if content.startswith(b"PK"):
        sheets = openpyxl.load_workbook(io.BytesIO(content))
        cells = [cell for sheet in sheets for row in sheet for cell in row]
        yield from (cell.value for cell in cells if cell.data_type == "f")
    else:
        rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
        yield from (cell for row in rows for cell in row if cell.startswith("="))


def faults_of(response):
    content, kind = response.getvalue(), response["Content-Type"]
    disposition = response.get("Content-Disposition", "")
    yield from (name for name, value in response.items() if "\n" in value or "\r" in value)
    if disposition.startswith("attachment"):
        if ".csv" in disposition or ".xlsx" in disposition:
            yield from faults_of_table(content)
    elif "html" in kind:
        yield from faults_of_html(content.decode())
    elif "atom" in kind:
        for summary in ElementTree.fromstring(content).iterfind(".//{*}summary"):
            yield from faults_of_html(summary.text)


def test_the_checks_can_fail():
    assert list(faults_of_html(f'<p>{AWKWARD}</p><a title="{AWKWARD}">')) == ["xss", "a xss"]
    assert list(faults_of_table(b"a,=1+1")) == ["=1+1"]


def test_in_every_page_download_feed_and_export(project, admin, admin_client, tmp_path):
    parts, faults, shown = furnish(project, admin), {}, set()
    query = {"q": AWKWARD, "word": AWKWARD, "next": AWKWARD}
    for language in ("en", "zh-hans"):
        for name, address in pages(parts):
            for asked in ({}, query | {"format": "xlsx"}):
                response = admin_client.get(address, asked, headers={"Accept-Language": language})
                faults[name, language, bool(asked)] = list(faults_of(response))
                if not response.streaming and b"&lt;xss" in response.content:
                    shown.add(name)
    posted = {"title": AWKWARD, "text": WITH_BREAKS}
    faults["classify"] = list(faults_of(admin_client.post("/projects/news/classify/", posted)))
    assert {place: found for place, found in faults.items() if found} == {}
    assert shown >= {"documents", "version", "preview", "history", "accounts", "label-feed"}
    assert "<xss" in Delivery.objects.first().body

    stored = [(one.title, one.text) for one in project.documents.order_by("pk")]
    assert all(unescape(AWKWARD) in title and "\nend" in text for title, text in stored)
    for suffix in ("xlsx", "csv", "jsonl", "json"):
        path = tmp_path / f"out.{suffix}"
        write_export(path, project.first_field, DocumentFilter(), (), lambda share: None)
        if suffix in ("xlsx", "csv"):
            assert list(faults_of_table(path.read_bytes())) == []
        rows = read(Source(path.name, path), Choices())
        assert [(row.title, row.text) for row in rows] == stored
