"""What a table's cells mean, and which of a workbook's sheets hold documents."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from classifier.errors import UserError, gettext_noop
from classifier.files.columns.fields import FieldPicker
from classifier.files.columns.header import find_header, known_roles, unique_names
from classifier.files.columns.names import LONGEST_NAME, may_be_label, meaning
from classifier.files.columns.picker import ColumnPicker
from classifier.files.columns.values import FEW_ROWS, by_column
from classifier.files.dates import find_day_first, is_ambiguous
from classifier.files.labels import LabelSplitter
from classifier.files.rows import (
    FLAG_COLUMNS,
    KEYWORDS,
    PLACE_NAME,
    ROLES,
    ChoiceError,
    Choices,
    Column,
    FieldColumn,
    Question,
)
from classifier.files.tables import Table, empty_file, left_out

_MOST_RAGGED_WIDTHS = 5  # More widths than this come of a text's commas, not of further columns.


@dataclass
class Layout:
    table: Table
    header: list[str] | None  # As in the file.
    columns: list[Column]
    first_number: int  # Of the first data row.
    picked: dict[str, int | None]
    open_roles: set[str]  # Those that a JSON key which turns up late may still take.
    splitter: LabelSplitter
    day_first: bool | None
    volume: float  # About how much text the sample holds, to weigh one sheet against another.
    questions: list[Question]
    notes: list[UserError]
    flags: list[int]  # The columns of a table that has one for each label.
    further_labels: list[int]
    sampled: int  # How many rows the columns were picked from.
    field_picker: FieldPicker
    fields: list[FieldColumn]
    field_splitters: dict[int, LabelSplitter]  # For each further field's column.
    label_is_place: bool = False


def lay_out(table: Table, choices: Choices) -> Layout:
    sample = table.sample()
    if table.header is None:
        header, start = find_header(sample, choices)
        first_number = sample[start - 1][0] + 1 if header else sample[start][0] if sample else 0
    else:
        header, start, first_number = list(table.header), 0, 0
    rows = [cells for _, cells in sample[start:]]
    if not rows and not table.header:
        raise empty_file(table.place)
    picker, field_picker = _pick(table, header, rows, choices)
    no_label = picker.picked["label"] is None and choices.label in (None, FLAG_COLUMNS)
    if no_label and sample and table.roles is None:
        # The labels may start further down: the file is sorted, or only a part is tagged.
        filled = {column.index for column in picker.columns if column.filled}
        if later := table.later_rows(sample[-1][0], filled):
            header = header if table.header is None else list(table.header)
            settled = {role: index for role, index in picker.picked.items() if index in filled}
            picker, field_picker = _pick(table, header, rows + later, choices, settled)
    names, columns = picker.names, picker.columns
    values = {r: [] if i is None else columns[i].filled for r, i in picker.picked.items()}
    if picker.picked["text"] is picker.picked["title"] is None and not picker.questions:
        error = ChoiceError(
            gettext_noop(
                "No column of %(name)s looks like text. Its columns are: %(columns)s. Choose one."
            ),
            name=table.place,
            columns=", ".join(names[:30]),
            option="--text",
        )
        picker.questions.append(Question("text", names, error))
    notes = list(table.notes)
    if start > (header is not None):
        template = gettext_noop("The rows of %(name)s above row %(row)s were taken for a title.")
        notes.append(UserError(template, name=table.place, row=sample[start - bool(header)][0]))
    several = picker.flags or [picker.picked["label"] or 0, *picker.further_labels]
    if picker.flags or picker.further_labels:
        template = gettext_noop("These columns of %(name)s were taken for labels: %(columns)s.")
        listed = ", ".join(names[index] for index in several)
        notes.append(UserError(template, name=table.place, columns=listed))
    day_first = find_day_first(values["date"]) if choices.day_first is None else choices.day_first
    fields = field_picker.columns()
    kinds: dict[int | None, str] = {one.index: one.kind for one in fields}

    def splitter(index: int | None) -> LabelSplitter:
        cells, keywords = _label_cells(table, picker, index), kinds.get(index) == KEYWORDS
        return LabelSplitter(
            cells, choices.label_separator, gaps=not picker.is_export, keywords=keywords
        )

    return Layout(
        table=table,
        header=header,
        columns=[Column(c.index, names[c.index], c.filled[:3]) for c in columns],
        first_number=first_number,
        picked=picker.picked,
        open_roles={r for r in ROLES if picker.picked[r] is None and getattr(choices, r) is None},
        splitter=splitter(picker.picked["label"]),
        day_first=day_first,
        volume=max((c.width * len(c.filled) for c in columns if c.kind == "words"), default=0),
        questions=picker.questions,
        notes=notes + (_date_notes(table, values["date"]) if day_first is None else []),
        flags=picker.flags,
        further_labels=picker.further_labels,
        sampled=len(rows),
        field_picker=field_picker,
        fields=fields,
        field_splitters={one.index: splitter(one.index) for one in fields if not one.is_first},
        label_is_place=choices.label == PLACE_NAME and table.roles is None,
    )


def _pick(
    table: Table,
    header: list[str] | None,
    rows: list[list[str]],
    choices: Choices,
    settled: Mapping[str, int] | None = None,
) -> tuple[ColumnPicker, FieldPicker]:
    count = len(header) if header and table.separator else table.width
    count = count or max(map(len, [header or [], *rows]))
    rows = _aligned(rows, header or [], count)
    names = unique_names(header or [], count)
    picker = ColumnPicker(table.place, header or [], names, by_column(rows, count))
    if table.roles is None:
        picker.obey(choices)
    else:
        picker.obey(replace(choices, **_fixed_roles(table, choices)))  # type: ignore[arg-type]
    field_picker = FieldPicker(picker, choices)
    field_picker.claim()
    picker.picked |= settled or {}
    picker.pick()
    return picker, field_picker


def _aligned(rows: list[list[str]], header: list[str], count: int) -> list[list[str]]:
    """Where a text held the separator, the cells after it are in the wrong columns."""
    aligned = [cells for cells in rows if not any(cells[count:])]
    if len(aligned) > len(rows) / 2:
        return aligned
    text = next((i for i, name in enumerate(header) if "text" in known_roles([name])), None)
    if text is None or len(set(map(len, rows))) <= _MOST_RAGGED_WIDTHS:
        return rows
    return [cells[: text + 1] + cells[text + 1 + max(0, len(cells) - count) :] for cells in rows]


def _label_cells(table: Table, picker: ColumnPicker, index: int | None) -> list[str]:
    """The first rows of a file that is sorted by label show few of its labels."""
    if index is None:
        return []
    cells = picker.columns[index].filled
    is_sorted = len(list(groupby(cell[:2] for cell in cells))) * 10 < len(cells)
    return cells + table.distinct_cells(index, len(picker.columns)) if is_sorted else cells


def _fixed_roles(table: Table, choices: Choices) -> dict[str, str]:
    """The format's own columns, but for those that the user chose among them or turned off."""
    allowed = ["", *(table.header or [])]
    roles = table.roles or {}
    return {r: roles.get(r, "") for r in ROLES if getattr(choices, r) not in allowed}


def _date_notes(table: Table, dates: list[str]) -> list[UserError]:
    template = gettext_noop(
        "In %(name)s, the date %(date)s could have the day or the month first. "
        "Such dates are kept as another column until you choose the order."
    )
    unclear = next(filter(is_ambiguous, dates[:200]), None)
    return [UserError(template, name=table.place, date=unclear)] if unclear else []


def lay_out_sheets(name: str, sheets: list[Table], choices: Choices) -> list[Layout]:
    """The sheets with documents, but not the pivot tables and notes beside them."""
    chosen = _chosen_sheet(name, sheets, choices.sheet) if choices.sheet else None
    layouts, errors = [], []
    for sheet in [chosen] if chosen else [sheet for sheet in sheets if not sheet.hidden] or sheets:
        try:
            layouts.append(lay_out(sheet, choices))
        except UserError as error:
            errors.append(error)
    if not layouts:
        telling = [error for error in errors if error.template != empty_file(name).template]
        raise telling[0] if telling else empty_file(name)
    layouts = [one for one in layouts if one.volume] or layouts[:1]
    main = max(layouts, key=lambda one: one.volume * (10 if _names_its_text(one) else 1))
    alike = [one for one in layouts if _is_alike(one, main)]
    rivals = [one for one in layouts if one not in alike and one.volume > main.volume / 2]
    if rivals and (not _names_its_text(main) or any(map(_names_its_text, rivals))):
        alike[0].questions.insert(0, _which_sheet(name, alike + rivals))
    else:
        unread = [sheet for sheet in sheets if all(sheet is not one.table for one in alike)]
        sizes = {sheet.name: sum(bool(cells) for _, cells in sheet.records()) for sheet in unread}
        alike[0].notes += left_out(name, sizes)
    label_by_place(alike, choices)
    return alike


def label_by_place(layouts: list[Layout], choices: Choices) -> None:
    """With a sheet or a file for each label and no label column, their names are the labels."""
    names = [layout.table.name for layout in layouts]
    unlabelled = all(one.picked["label"] is None and not one.flags for one in layouts)
    if choices.label is None and unlabelled and sum(map(may_be_label, set(names))) > 1:
        for layout in layouts:
            layout.label_is_place = may_be_label(layout.table.name)
            layout.questions = [q for q in layout.questions if q.choice != "label"]


def _names_its_text(layout: Layout) -> bool:
    picked = [c.name for c in layout.columns if c.index in map(layout.picked.get, ROLES[:2])]
    return any(meaning(name[: LONGEST_NAME * 2])[0] in ROLES[:2] for name in picked)


def _is_alike(one: Layout, main: Layout) -> bool:
    if one.header and one.header == main.header:
        return True
    if (one.picked["label"] is None) != (main.picked["label"] is None):
        return False
    if _names_its_text(one) and _names_its_text(main):
        return True
    if one is not main and _is_about_the_others(one.table.name):
        return False
    if one.sampled > FEW_ROWS and not (one.header and main.header):
        # A sheet that goes on from another may lack its header, or a column of remarks.
        return all(one.picked[role] == main.picked[role] for role in ("text", "title", "label"))
    same_shape = one.picked == main.picked and len(one.columns) == len(main.columns)
    return same_shape and not one.header and not main.header


def _is_about_the_others(sheet: str) -> bool:
    words = ("readme", "notes", "about", "labels", "classes", "说明", "备注", "标签", "类别")
    return any(word in sheet.lower() for word in words)


def _chosen_sheet(name: str, sheets: list[Table], chosen: str) -> Table:
    for sheet in sheets:
        if sheet.name == chosen:
            return sheet
    raise ChoiceError(
        gettext_noop("%(name)s has no sheet “%(sheet)s”. Its sheets are: %(sheets)s."),
        name=name,
        sheet=chosen,
        sheets=", ".join(sheet.name for sheet in sheets),
    )


def _which_sheet(name: str, layouts: list[Layout]) -> Question:
    sheets = [layout.table.name for layout in layouts]
    template = gettext_noop(
        "Which sheet of %(name)s holds the documents? It could be: %(sheets)s. "
        "Choose one, or name its text column."
    )
    return Question("sheet", sheets, ChoiceError(template, name=name, sheets=", ".join(sheets)))
