"""Which columns hold the labels of which field, and which others could."""

from classifier.errors import gettext_noop
from classifier.files.columns.names import PLACES, is_blank, meaning, names_keywords
from classifier.files.columns.picker import EXPORT_ROLES, ColumnPicker
from classifier.files.columns.values import FEW_ROWS, Values
from classifier.files.labels import LabelSplitter
from classifier.files.rows import KEPT, KEYWORDS, KINDS, ChoiceError, Choices, FieldColumn, Row
from classifier.files.text import label_key

# The columns of an export. The first lists every field as NAME:KIND; the others precede a name.
FIELD_KINDS, FIELD_PREFIX, ORIGIN_PREFIX = "field_kinds", "fields.", "tag_origins."
ORIGIN = "tag_origin"
_MOST_OFFERS = 10


def column_and_kind(spelling: str) -> tuple[str, str]:
    """COL[:KIND]. A column's own name may hold a colon."""
    column, colon, kind = spelling.replace("：", ":").rpartition(":")
    is_kind = colon and kind.strip().lower() in (*KINDS, KEPT)
    return (spelling[: len(column)], kind.strip().lower()) if is_kind else (spelling, "")


def stated_origin(row: Row, column: FieldColumn) -> str:
    """What an export says of the origin of a row's tags in one field, if anything."""
    said = row.extra.get(ORIGIN_PREFIX + column.name, "")
    if column.column == "labels" or (column.is_first and row.labels and not said):
        said = row.extra.get(ORIGIN, "")
    return said.lower()


class FieldPicker:
    """Claims the fields' columns before `picker` finds the other roles. The first is the label's.

    A column is a field's if the user says so, if an export says so, or if it has the field's name.
    """

    def __init__(self, picker: ColumnPicker, choices: Choices) -> None:
        self.picker, self.choices = picker, choices
        known = choices.known_fields or []
        self.known = {label_key(name): kind for name, kind in known if name}
        self.first_name, self.first_kind = known[0] if known else ("", "")
        self.wanted: dict[int, tuple[str, str]] = {}  # A name and a kind, by the column's index.
        self.kept: set[int] = set()
        self.about_fields: set[int] = set()  # An export's columns that are nobody's own.

    def claim(self) -> None:
        if self.choices.known_fields is None:
            return
        picker, exported = self.picker, self._exported()
        chosen = {self._find(column): kind for column, kind in self.choices.fields}
        self.kept = {index for index, kind in chosen.items() if kind == KEPT}
        self.wanted = {index: (self._name(index), "") for index in self._namesakes()} | exported
        for index, kind in chosen.items():
            name, exported_kind = self.wanted.pop(index, (self._name(index), ""))
            if kind != KEPT:
                self.wanted[index] = name, kind or exported_kind
        # The preview page picks by number, and adds its fields to the label that it shows.
        is_beside = self.choices.label is None and all(
            type(c) is int for c, _ in self.choices.fields
        )
        asked = [] if is_beside else [index for index in chosen if index in self.wanted]
        if picker.picked.get("label") is None and not self.choices.label:
            self._claim_first([*exported][:1] or asked, is_settled=bool(asked))
        picker.taken = {*self.wanted, *self.kept, *self.about_fields}

    def columns(self) -> list[FieldColumn]:
        """Once the label's column is picked."""
        picker, label = self.picker, self.picker.picked["label"]
        first, found = FieldColumn(-1, "", "", self.first_kind, is_first=True), {}
        if label is not None:
            has_name = not is_blank(picker.header[label]) and not picker.further_labels
            name, kind = self.wanted.get(label, (self._name(label) * has_name, ""))
            first = FieldColumn(label, picker.names[label], name, kind or self.first_kind, True)
        found[label_key(self.first_name or first.name)] = first
        for index, (name, kind) in self.wanted.items():
            kind = kind or self.known.get(label_key(name), "")
            if index != label:
                column = FieldColumn(index, picker.names[index], name, kind)
                found.setdefault(label_key(name), column)
        return list(found.values())

    def late_column(self, index: int, column: str) -> FieldColumn | None:
        """For a JSON key that turns up past the sample, if it has a further field's name."""
        key = label_key(name := column.removeprefix(FIELD_PREFIX))
        found = {label_key(one) for one, _ in self.wanted.values()}
        if key in self.known and key != label_key(self.first_name) and key not in found:
            return FieldColumn(index, column, name, self.known[key])
        return None

    def offers(self) -> list[FieldColumn]:
        """The other columns that look like labels, each with the kind that its values suggest."""
        picker, label = self.picker, self.picker.picked["label"]
        used = {*picker.picked.values(), *picker.flags, *picker.further_labels}
        used |= {*self.wanted, *self.about_fields}
        in_use = [picker.columns[index] for index in (label, *self.wanted) if index is not None]
        found = [
            column
            for column in picker.columns
            if column.index not in used
            and (column.index in self.kept or self._is_label_like(column, in_use))
        ]
        return [
            FieldColumn(i, picker.names[i], self._name(i), suggested_kind(picker.names[i], column))
            for column in found[:_MOST_OFFERS]
            for i in [column.index]
        ]

    def _is_label_like(self, column: Values, in_use: list[Values]) -> bool:
        name, (role, _) = self.picker.names[column.index], self.picker.meanings[column.index]
        if self.picker.is_export and name.startswith(("tag", "model_", "dataset")):
            return name in ("tag", "tags") and bool(column.filled)
        if names_keywords(name):
            return bool(column.filled)
        role = "" if label_key(name) in PLACES else role
        if role not in ("", "label") or column.distinct < 2 or column.is_flags:
            return False
        if not role and (column.kind != "words" or (column.is_unique and not column.is_keywords)):
            return False
        is_code = not column.is_unique and column.kind != "words"
        is_twin = any(
            column.cells == other.cells or (is_code and column.mirrors(other)) for other in in_use
        )
        return (column.may_be_labels or column.is_keywords) and not is_twin

    def _claim_first(self, candidates: list[int], *, is_settled: bool) -> None:
        """`candidates` may take a first field that is unused, and an export's may take any."""
        picker, keys = self.picker, {i: label_key(name) for i, (name, _) in self.wanted.items()}
        own = [index for index, key in keys.items() if key == label_key(self.first_name)]
        may_take = not self.first_name or picker.is_export
        new = [i for i in candidates if i in keys and keys[i] not in self.known and may_take]
        if found := own or new:
            picker.picked["label"] = found[0]
        elif is_settled or candidates:
            plain = (i for i, meant in enumerate(picker.meanings) if meant == ("label", 0))
            free = (i for i in plain if i not in keys and i not in self.kept)
            picker.picked.setdefault("label", next(free, None))

    def _namesakes(self) -> list[int]:
        """A first field that is just called "label" finds its column as in any file."""
        picker, names = self.picker, set(self.known)
        if self.choices.label is not None or meaning(self.first_name) == ("label", 0):
            names -= {label_key(self.first_name)}
        return [
            index
            for index, name in enumerate(picker.header)
            if label_key(name) in names
            and index not in picker.picked.values()
            and picker.meanings[index] not in (("text", 0), ("title", 0))
            and not (picker.is_export and FIELD_KINDS in picker.header)
            and not (picker.is_export and name in EXPORT_ROLES)
        ]

    def _exported(self) -> dict[int, tuple[str, str]]:
        """The fields that an export lists, or that JSON has under "fields"."""
        picker = self.picker
        indexes = {name: index for index, name in enumerate(picker.names)}
        nested = [index for name, index in indexes.items() if name.startswith(FIELD_PREFIX)]
        listing = picker.columns[indexes[FIELD_KINDS]].filled if FIELD_KINDS in indexes else []
        if listing:
            listed = list(map(column_and_kind, LabelSplitter([], "|").split(listing[0])))
        elif all(cell.startswith("[") for index in nested for cell in picker.columns[index].filled):
            listed = [(self._name(index), "") for index in nested]
        else:
            return {}
        found = {}
        for place, (name, kind) in enumerate(listed):
            index = indexes.get(FIELD_PREFIX + name, indexes.get(name))
            if not place and (labels := indexes.get("labels")) is not None:
                is_copy = (
                    index in nested and picker.columns[labels].cells == picker.columns[index].cells
                )
                index = labels if picker.is_export or listing or is_copy else index
            if index is not None and (index in nested or index not in picker.picked.values()):
                found[index] = name, "" if label_key(name) in self.known else kind
        if self.choices.label == "":
            found.pop(indexes.get("labels", -1), None)
        self.about_fields = {*nested, *([indexes[FIELD_KINDS]] if listing else [])} - found.keys()
        return found

    def _find(self, column: str | int) -> int:
        picker = self.picker
        if f"{FIELD_PREFIX}{column}" in picker.names:
            return picker.names.index(f"{FIELD_PREFIX}{column}")
        name, _, kind = str(column).rpartition(":")
        if name in picker.names and column not in picker.names:
            template = gettext_noop("A field's kind is one, several or keywords, not “%(kind)s”.")
            raise ChoiceError(template, kind=kind)
        return picker.find(column)

    def _name(self, index: int) -> str:
        return self.picker.names[index].removeprefix(FIELD_PREFIX)


def suggested_kind(name: str, column: Values) -> str:
    """Keywords are an open vocabulary: many of them occur only once."""
    splitter = LabelSplitter(column.filled, None, keywords=column.is_keywords)
    cells = [list(filter(None, splitter.split(cell))) for cell in column.filled]
    names = [one for cell in cells for one in cell]
    is_open = len(cells) > FEW_ROWS and len(set(names)) > len(names) / 3
    if names_keywords(name) or (is_open and len(names) > len(cells)):
        return KEYWORDS
    return "several" if any(len(cell) > 1 for cell in cells) else "one"
