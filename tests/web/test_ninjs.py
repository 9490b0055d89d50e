import json

import jsonschema
from django.utils import timezone

from classifier.files import Choices, Source, read
from classifier.models import Label
from classifier.queries.documents import DocumentFilter
from classifier.services.exports import write_export
from tests.factories import make_documents

TEXT, URI = {"type": "string"}, {"type": "string", "format": "uri"}


def closed(required=(), **properties):
    shape = {"type": "object", "additionalProperties": False}
    return shape | {"required": list(required), "properties": properties}


def array(*required, **properties):
    return {"type": "array", "items": closed(required, **properties)}


# What IPTC's ninjs-schema_3.0.json demands of the properties that we write. No others may appear.
SCHEMA = closed(
    ["uri"],
    uri=URI,
    type={"const": "text"},
    standard=closed(name=TEXT, version=TEXT, schema=URI),
    contentCreated={"type": "string", "format": "date-time"},
    headlines=array("value", role=TEXT, contentType=TEXT, value=TEXT),
    bodies=array("value", role=TEXT, contentType=TEXT, value=TEXT),
    subjects=array(name=TEXT, rel=TEXT, uri=URI, literal=TEXT, creator=TEXT),
    infoSources=array(name=TEXT),
    altIds=array(role=TEXT, value=TEXT),
)


def test_ninjs_is_valid_has_iptc_codes_and_reads_back(project, tmp_path):
    more = {"title": "决赛", "date": timezone.now(), "source": "Wire", "outside_id": "a b"}
    make_documents(project, [("比赛\n结果", ["体育", "本地"])], **more)
    make_documents(project, [("bare", None)])
    Label.objects.filter(name="体育").update(code="medtop:15000000")
    path = tmp_path / "out.json"
    write_export(path, project, DocumentFilter(), (), lambda share: None)
    items = json.loads(path.read_text(encoding="utf-8"))
    formats = jsonschema.FormatChecker(["uri", "date-time"])
    for item in items:
        jsonschema.validate(item, SCHEMA, format_checker=formats)
    assert [subject.get("uri") for subject in items[0]["subjects"]] == [
        "http://cv.iptc.org/newscodes/mediatopic/15000000",
        None,
    ]
    rows = [(row.title, row.text, row.labels) for row in read(Source("out.json", path), Choices())]
    assert rows == [("决赛", "比赛\n结果", ["体育", "本地"]), ("", "bare", [])]
