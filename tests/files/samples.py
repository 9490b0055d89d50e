"""Small files for the readers' tests."""

import csv
import io
import json
import tarfile
import zipfile

import openpyxl
import pyarrow.parquet

NEWS = [
    ("国足在主场以二比一战胜对手，晋级下一轮", "体育"),
    ("央行宣布下调存款准备金率，股市应声上涨", "财经"),
    ("新款电动汽车上市，续航里程达到七百公里", "汽车"),
    ("女排姑娘苦战五局夺冠，全场观众起立鼓掌", "体育"),
    ("多家银行发布年报，利润增速普遍有所放缓", "财经"),
    ("车企召回部分车型，原因是刹车系统有隐患", "汽车"),
    ("马拉松比赛今天清晨开跑，三万名选手参加", "体育"),
    ("人民币汇率小幅走高，出口企业感受到压力", "财经"),
]
EXPECTED = [(text, [label]) for text, label in NEWS]
TEXTS = [text for text, _ in NEWS]


def pairs(rows):
    return [(row.text, row.labels) for row in rows]


def csv_text(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def xlsx(sheets, edit=None):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(workbook)
    stream = io.BytesIO()
    workbook.save(stream)
    return stream.getvalue()


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def ods(rows):
    def cell(value):
        return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'  # noqa: E501

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="News">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": content,
        }
    )


def docx(body, prolog=""):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'{prolog}<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": document})


def rss(items, prolog='<?xml version="1.0" encoding="utf-8"?>'):
    return f'{prolog}<rss version="2.0"><channel><title>晚报</title>{items}</channel></rss>'


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def parquet(records, schema=None, **metadata):
    content = io.BytesIO()
    table = pyarrow.Table.from_pylist(records, schema).replace_schema_metadata(metadata)
    pyarrow.parquet.write_table(table, content)
    return content.getvalue()
