import json

import jsonschema
import pytest
from django.utils import timezone

from classifier.datasets.exported_tags import origin_of
from classifier.datasets.exports import write_export
from classifier.documents.filters import DocumentFilter
from classifier.files import Choices, Source, read
from classifier.models import Label, Origin, Tagging
from tests.support.factories import make_documents, make_label
from tests.support.shared import shared_path
from tests.support.uploads import imported

TOPIC = "http://cv.iptc.org/newscodes/mediatopic/"
MORE = {"title": "决赛", "source": "Wire", "outside_id": "a b", "link": "https://example.com/1"}


@pytest.fixture
def exported(project, tmp_path):
    make_documents(project, [("比赛\n结果", ["体育", "本地"])], date=timezone.now(), **MORE)
    make_documents(project, [("bare", None)])
    make_documents(project, [("guess", "本地")])
    Tagging.objects.filter(document__text="guess").update(origin=Origin.MODEL)
    Label.objects.filter(name="体育").update(code="medtop:15000000")
    write_export(
        tmp_path / "out.json", project.first_field, DocumentFilter(), (), lambda share: None
    )
    return tmp_path / "out.json"


def rows_of(path):
    return list(read(Source(path.name, path), Choices()))


def test_an_export_is_valid_ninjs(exported):
    schema = json.loads(shared_path("specs/ninjs-schema_3.0.json").read_bytes())
    formats = jsonschema.FormatChecker(["uri", "date-time"])
    for item in json.loads(exported.read_bytes()):
        jsonschema.validate(item, schema, format_checker=formats)


def test_an_export_has_iptc_codes_and_reads_back(exported):
    subjects = json.loads(exported.read_bytes())[0]["subjects"]
    assert [subject.get("uri") for subject in subjects] == [TOPIC + "15000000", None]
    full, bare, _ = rows = rows_of(exported)
    assert {name: getattr(full, name) for name in MORE} == MORE
    assert (full.text, full.labels, bare.labels) == ("比赛\n结果", ["体育", "本地"], [])
    assert [origin_of(row, row.field_columns[0], bool(row.labels)) for row in rows] == [
        "imported",
        "",
        "model",
    ]


def test_withdrawn_items_are_skipped_and_topics_known_by_their_address(project, tmp_path):
    Label.objects.filter(pk=make_label(project, "体育").pk).update(code="medtop:15000000")
    subjects = [{"uri": TOPIC + "15000000"}]
    items = [
        {"uri": f"urn:{s}", "pubStatus": s, "bodies": [{"value": s}], "subjects": subjects}
        for s in ("canceled", "usable", "withheld")
    ]
    (tmp_path / "a.json").write_text(json.dumps(items))
    assert "withdrawn the item (canceled)" in str(rows_of(tmp_path / "a.json")[0].problem)
    imported(project, json.dumps(items).encode(), name="a.json")
    assert list(project.documents.values_list("text", "tags__label__name")) == [("usable", "体育")]


def test_a_pictures_text_is_its_caption():
    [row] = rows_of(shared_path("specs/ninjs_ap_image.json"))
    assert (row.text[:14], row.source) == ("FILE - In this", "DHA")
