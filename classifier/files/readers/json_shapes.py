"""From the shapes that programs give JSON to flat records."""

from itertools import zip_longest
from typing import Any

from classifier.files import limits
from classifier.files.columns.header import known_roles
from classifier.files.columns.names import may_be_label, meaning
from classifier.files.tables import cell_text
from classifier.files.writers.ninjs import is_ninjs, ninjs_record, objects_in

Record = dict[str, Any]
Lists = dict[str, list[Record]]
_NAME_KEYS = ("name", "label", "term", "value", "event_type", "title", "text", "uri")


class KeyedRecords:
    """Cells for records with named values. The header grows as new keys turn up."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.header: list[str] = []
        self._known: set[str] = set()

    def cells(self, record: Record) -> list[Any]:
        cells = list(record.values())
        # Nearly every record is flat, with the same keys in the same order.
        if list(record) == self.header and {dict, list}.isdisjoint(map(type, cells)):
            return cells
        record = flatten(simplified(record), self.name)
        for key in record:
            if key not in self._known:
                self._known.add(key)
                self.header.append(key)
                limits.check_columns(self.name, len(self.header))
        return [record.get(key) for key in self.header]


def records_in(whole: Record, unread: dict[str, int]) -> list[Any]:
    """The records of a file that is one object. `unread` gains the lengths of its other lists."""
    values = list(whole.values())
    roles = known_roles(list(whole))
    texts = [value for key, value in whole.items() if meaning(key)[0] in ("text", "title")]
    if is_ninjs(whole) or _is_label_studio(whole) or not values:
        return [whole]
    if isinstance(whole.get("columns"), list) and _is_list_of(whole.get("data"), list):
        names = list(map(cell_text, whole["columns"]))  # pandas, orient="split".
        return [dict(zip(names, row, strict=False)) for row in whole["data"]]
    tables = {key: value for key, value in whole.items() if _is_list_of(value, dict)}
    is_article = any(isinstance(text, str) and len(text) > 200 for text in texts)
    worded = {key: table for key, table in tables.items() if _text_keys(table)}
    if worded and not is_article:
        return _with_its_like(worded, tables, unread)
    if texts and all(isinstance(value, list) for value in values) and len(roles) > 1:
        return [dict(zip(whole, row, strict=True)) for row in zip_longest(*values)]
    if texts and all(isinstance(value, dict) for value in values):  # pandas, orient="columns".
        return [{key: whole[key].get(row) for key in whole} for row in values[0]]
    if any(isinstance(text, str) for text in texts) and not any(map(_holds_list, values)):
        return [whole]
    if all(_is_list_of(value, str) for value in values):
        return [_in_group(key, {"text": text}) for key in whole for text in whole[key]]
    if tables:
        return _with_its_like(tables, tables, unread)
    for value in filter(_holds_list, values):
        if not known_roles(list(value)) & {"text", "title"}:  # {"response": {"docs": […]}}
            return max((inner for inner in value.values() if _is_list_of(inner, dict)), key=len)
    if all(isinstance(value, dict) for value in values) and len(values) > 1:
        return [{"id": key} | value for key, value in whole.items()]
    return [whole]


def _text_keys(table: list[Record]) -> set[str]:
    return {key for key in table[0] if known_roles([key]) & {"text", "title"}}


def _with_its_like(likely: Lists, tables: Lists, unread: dict[str, int]) -> list[Record]:
    """The longest list and those like it: there may be one for each label or part."""
    main = max(likely.values(), key=len)
    alike = {
        key: table
        for key, table in tables.items()
        if _text_keys(table) & _text_keys(main) or table[0].keys() == main[0].keys()
    }
    unread |= {key: len(table) for key, table in tables.items() if key not in alike}
    if len(alike) == 1:
        return main
    return [_in_group(key, record) for key, table in alike.items() for record in table]


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _holds_list(value: Any) -> bool:
    return isinstance(value, dict) and any(_is_list_of(inner, dict) for inner in value.values())


def _in_group(key: str, record: Record) -> Record:
    labelled = "label" in known_roles(list(record))
    return (
        record if labelled or not may_be_label(key) or key == "texts" else record | {"label": key}
    )


def simplified(record: Record) -> Record:
    """A record of Label Studio, ninjs, Prodigy, spaCy or doccano, with text and labels on top."""
    if _is_label_studio(record):
        return _label_studio(record)
    if is_ninjs(record):
        return ninjs_record(record)
    if isinstance(record.get("_source"), dict):  # A hit from Elasticsearch.
        return {"id": record.get("_id"), **record["_source"]}
    if isinstance(record.get("accept"), list) and "answer" in record:
        labels = record["accept"] if record["answer"] == "accept" else []
        return {"text": record.get("text"), "labels": labels, "meta": record.get("meta")}
    if isinstance(scores := record.get("cats"), dict):
        return record | {"cats": [name for name, score in scores.items() if score == 1]}
    marks = objects_in(record.get("annotations"))
    if "annotation_approver" in record and "annotations" in record and "labels" not in record:
        return record | {"annotations": None, "labels": [mark.get("label") for mark in marks]}
    return record


def flatten(record: dict[Any, Any], name: str, prefix: str = "", depth: int = 1) -> Record:
    """Inner keys join their parents' with dots. A list of named things becomes their names."""
    if depth > limits.MAX_NESTING:
        raise limits.nested_too_deeply(name)
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict) and list(value) == ["choices"]:  # Label Studio's JSON-MIN.
            value = value["choices"]
        if isinstance(value, dict):
            flat |= flatten(value, name, f"{prefix}{key}.", depth + 1)
            continue
        if isinstance(value, list):
            if not {dict, list}.isdisjoint(map(type, value)):
                _check_depth(value, name, depth + 1)
                value = list(map(name_of, value))
            is_field = f"{prefix}{key}".startswith("fields.")
            if not is_field and meaning(str(key))[0] in ("text", "title"):  # Paragraphs.
                value = "\n".join(map(cell_text, value))
        flat[f"{prefix}{key}"] = value
    return flat


def _check_depth(value: list[Any], name: str, depth: int) -> None:
    while value:
        if depth > limits.MAX_NESTING:
            raise limits.nested_too_deeply(name)
        inner = (v.values() if isinstance(v, dict) else v for v in value if type(v) in (dict, list))
        value, depth = [item for items in inner for item in items], depth + 1


def name_of(item: Any) -> Any:
    if isinstance(item, dict):
        return next((item[key] for key in _NAME_KEYS if isinstance(item.get(key), str)), item)
    return item


def _is_label_studio(record: Record) -> bool:
    marks = ("annotations", "completions", "predictions")
    return isinstance(record.get("data"), dict) and any(mark in record for mark in marks)


def _label_studio(task: Record) -> Record:
    """The ground truth, or else the last annotation that was not cancelled. Never a prediction."""
    annotations = objects_in(task.get("annotations") or task.get("completions"))
    done = [one for one in annotations if not one.get("was_cancelled")]
    chosen = [one for one in done if one.get("ground_truth")] or done
    labels: list[Any] = []
    for result in objects_in(chosen[-1].get("result")) if chosen else []:
        if isinstance(value := result.get("value"), dict):
            choices = value.get("choices") or value.get("taxonomy")
            for choice in choices if isinstance(choices, list) else []:
                labels += choice[-1:] if isinstance(choice, list) else [choice]
    data = {f"data.{k}" if k in ("label", "labels") else k: v for k, v in task["data"].items()}
    return {"id": task.get("id")} | data | {"labels": labels}
