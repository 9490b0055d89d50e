"""Which column is the text, the title, the label and so on: by name first, then by values."""

import re

from classifier.errors import gettext_noop
from classifier.files.columns.names import LONGEST_NAME, PARTIAL, is_blank, meaning
from classifier.files.columns.values import FEW_ROWS, Values, names_of, without_codes
from classifier.files.rows import FLAG_COLUMNS, PLACE_NAME, ROLES, ChoiceError, Choices, Question
from classifier.files.tables import column_letter
from classifier.files.text import label_key

# A project's own export starts so. Its further columns may have any name.
_EXPORT = ["id", "title", "text", "labels"]
EXPORT_ROLES = {"outside_id": "id", "labels": "label"} | {r: r for r in ROLES if r != "label"}
_LONGEST_TITLE = 160
_ONE_OF_EACH = 10  # So few rows may all have different labels.
_YES_OR_NO = re.compile(r"(?i:is|has)[_ ]|(is|has)[A-Z]|是否|有无")


class ColumnPicker:
    """Fills `picked` with a column's index, or None, for each role; or asks in `questions`."""

    def __init__(self, place: str, header: list[str], names: list[str], columns: list[Values]):
        self.place, self.names, self.columns = place, names, columns
        self.header = header + [""] * (len(columns) - len(header))
        self.is_export = self.header[:4] == _EXPORT
        self.meanings = [meaning(name[: LONGEST_NAME * 2]) for name in self.header]
        # 评价 or "review" over a few short values that repeat names a verdict, not a text.
        self.verdicts = [c for c in columns if self._is_verdict(c)]
        for column in self.verdicts:
            self.meanings[column.index] = "", PARTIAL
        self.picked: dict[str, int | None] = {}
        self.flags: list[int] = []  # In place of a label column.
        self.further_labels: list[int] = []  # Columns that go on from the label's.
        self.taken: set[int] = set()  # By fields.
        self.questions: list[Question] = []

    def obey(self, choices: Choices) -> None:
        for role in ROLES:
            choice = getattr(choices, role)
            if choice == "" or (role == "label" and choice == PLACE_NAME):
                self.picked[role] = None
            elif role == "label" and choice == FLAG_COLUMNS:
                self.picked[role], self.flags = None, [c.index for c in self._flags()]
            elif choice is not None:
                self.picked[role] = self.find(choice)

    def pick(self) -> None:
        if self.is_export:
            for name, role in EXPORT_ROLES.items():
                if name in self.header and self.header.index(name) not in self.picked.values():
                    self.picked.setdefault(role, self.header.index(name))
        for role, find in (
            ("text", self._text),
            ("title", self._title),
            ("date", lambda: self._plain("date")),
            ("link", lambda: self._plain("link")),
            ("source", lambda: [c for c in self._named("source") if not c.is_flags][:1]),
            ("id", self._id),
            ("label", self._label),
        ):
            if role not in self.picked:
                found = find()
                self.picked[role] = found[0].index if len(found) == 1 else None
                if len(found) > 1:
                    self._ask(role, found)

    def _is_verdict(self, column: Values) -> bool:
        role, rank = self.meanings[column.index]
        if role != "text" or not rank or not 1 < column.distinct <= len(column.filled) / 2:
            return False
        return column.width <= 16 and any(other.is_prose for other in self.columns)

    def find(self, choice: str | int) -> int:
        letters = [column_letter(index) for index in range(len(self.names))]
        numbers = [str(index) for index in range(len(self.names))]
        if isinstance(choice, str) and choice in self.names:
            return self.names.index(choice)
        for spellings in (numbers, self.names, letters):
            keys = list(map(label_key, spellings))
            if label_key(str(choice)) in keys:
                return keys.index(label_key(str(choice)))
        raise ChoiceError(
            gettext_noop("%(name)s has no column “%(column)s”. Its columns are: %(columns)s."),
            name=self.place,
            column=choice,
            columns=self._list(self.columns),
        )

    def _free(self) -> list[Values]:
        taken = {*self.picked.values(), *self.taken}
        return [column for column in self.columns if column.index not in taken]

    def _unknown(self) -> list[Values]:
        return [column for column in self._free() if not self.meanings[column.index][0]]

    def _named(self, role: str, among: list[Values] | None = None) -> list[Values]:
        """The free columns with the surest name for the role. Empty ones come last."""
        ranks = {
            column.index: (column.kind == "empty", self.meanings[column.index][1])
            for column in (self._free() if among is None else among)
            if self.meanings[column.index][0] == role
        }
        return [self.columns[index] for index in ranks if ranks[index] == min(ranks.values())]

    def _worded(self) -> list[Values]:
        """The free columns that could hold text, given how sure their names are."""
        return [
            column
            for column in self._free()
            if column.kind == "words"
            or (self.meanings[column.index][1] < PARTIAL and column.kind != "link")
        ]

    def _text(self) -> list[Values]:
        named, titles = self._named("text", self._worded()), self._named("title", self._worded())
        words = [column for column in self._unknown() if column.kind == "words"]
        varied = [c for c in words if c.is_prose or c.distinct > len(c.filled) / 2]
        varied = _well_filled(varied, beside=named + titles + varied)
        prose = [column for column in varied if column.is_prose]
        if titles or prose:  # A "story" or "article" column may only hold its number.
            named = [column for column in named if column.kind in ("words", "empty")]
        if named and self.meanings[named[0].index][1] == 0 and (named[0].filled or not prose):
            return _longest(_well_filled(named, beside=named))
        if named and named[0].filled:
            return self._longest_or_rivals(
                named + [c for c in prose if c.width > 3 * named[0].width]
            )
        if titles and titles[0].filled:
            return _longest([c for c in prose if c.width > 1.5 * titles[0].width]) or titles[:1]
        if self.picked.get("title") is not None:
            return _longest(prose)
        longest = self._longest_or_rivals(prose or varied or words)
        unique = [column for column in longest if column.is_unique and not prose]
        # Such as "comments" or "name", which beside a text would be other columns.
        last_resort = [c for c in self._named("other") if c.is_prose]
        return unique or longest or named[:1] or _longest(last_resort)

    def _longest_or_rivals(self, columns: list[Values]) -> list[Values]:
        """The longest. If that leaves most rows with no text or title, the others are rivals."""
        longest = _longest(columns)
        others = [c for c in columns if not (c in longest or self._may_be_title(c, _LONGEST_TITLE))]
        return longest if _well_filled(longest, others, 0.5) else longest + others

    def _may_be_title(self, column: Values, longest: float) -> bool:
        return is_blank(self.header[column.index]) and column.is_prose and column.width <= longest

    def _title(self) -> list[Values]:
        if named := self._named("title", self._worded()):
            return named[:1]
        if (text := self.picked["text"]) is None:
            return []
        longest = min(_LONGEST_TITLE, self.columns[text].width / 1.5)
        found = [
            column
            for column in _well_filled(self._unknown(), beside=[self.columns[text]])
            if self._may_be_title(column, longest)
            and (column.width > 20 or len(column.filled) > FEW_ROWS or len(self.columns) > 2)
            and column.distinct > 0.8 * len(column.filled)
        ]
        return [max(found, key=lambda column: (column.index < text, column.width))] if found else []

    def _plain(self, kind: str) -> list[Values]:
        """A date or a link, which the values show beyond doubt."""
        fitting = [column for column in self._free() if column.kind == kind]
        unnamed = [column for column in self._unknown() if column.kind == kind]
        named = [column for column in self._named(kind) if not column.is_flags]
        return (named if not fitting else self._named(kind, fitting) or unnamed)[:1]

    def _id(self) -> list[Values]:
        if named := [c for c in self._named("id") if self.meanings[c.index][1] < PARTIAL]:
            return named[:1]
        if named := [column for column in self._named("id") if column.is_unique]:
            return named[:1]
        first = self.columns[0]
        if first not in self._unknown() or first.kind not in ("number", "code"):
            return []
        # A few numbers from 0 may as well be one example of each label.
        start = int(first.filled[0] != "0" or len(first.filled) <= _ONE_OF_EACH)
        counts_up = first.filled == [str(n + start) for n in range(len(first.filled))]
        rivals = any(column.may_be_labels for column in self._free()[1:])
        sure = counts_up or rivals or any(self.header) or len(first.filled) > FEW_ROWS
        return [first] if first.is_unique and sure and is_blank(self.header[0]) else []

    def _label(self) -> list[Values]:
        fitting = [column for column in self._free() if column.may_be_labels]
        named = self._named("label", fitting)
        outright = [c for c in self._named("label") if self.meanings[c.index][1] < 2]
        if outright and (not named or self.meanings[outright[0].index][1] == 0):
            named = outright
        if series := self._series(named):
            self.further_labels = [column.index for column in series[1:]]
            return series[:1]
        rivals = self._named("label", [column for column in fitting if column not in named])
        if named and rivals and not _well_filled(named, beside=rivals):
            return named + rivals
        if named:
            twins = [c for c in fitting if self.meanings[c.index][0] == "label" and c not in named]
            return without_codes(named + [c for c in twins if names_of(named[0], c)])
        return self._unnamed_label([column for column in self._unknown() if column in fitting])

    def _series(self, named: list[Values]) -> list[Values]:
        """Columns that share a row's labels: tag1, tag2 and tag3, or three with no names."""
        stems = {column.index: _stem(self.header[column.index]) for column in self._free()}
        numbered = [i for i, stem in stems.items() if meaning(stem)[0] == "label"]
        first = named[0].index if named else next(iter(numbered), None)
        stem = "" if first is None else stems[first]
        series = [self.columns[index] for index in stems if stems[index] == stem]
        if len(series) < 2 or not series[0].may_be_labels:
            return []
        one, two = series[:2]
        both = sum(map(all, zip(one.cells, two.cells, strict=True)))
        if both >= 0.8 * len(one.filled) or two.kind not in (one.kind, "empty"):
            return []  # Two levels, or two people's tags.
        if not stem:
            shared = set(one.filled) & set(two.filled)
            in_a_row = series[-1].index - one.index == len(series) - 1
            return series if len(series) > 2 and in_a_row and len(shared) > 1 else []
        # Some records may have "label", and the others "labels".
        return series if not both or re.search(r"\d", self.header[two.index]) else []

    def _unnamed_label(self, fitting: list[Values]) -> list[Values]:
        flags = [c for c in self._flags() if not _YES_OR_NO.match(self.header[c.index])]
        if len(flags) > 2 and all(column in flags for column in fitting):
            self.flags = [column.index for column in flags]
            return []
        # One word on a few rows, such as "check", is a mark.
        full = _well_filled(fitting, beside=self.columns)
        fitting = [c for c in fitting if c in full or c.distinct > 1 or self.header[c.index]]
        found = [c for c in fitting if not (c.is_unique and c.is_keywords)] or fitting
        found = without_codes(found)
        found = [c for c in found if c.distinct > 1 or is_blank(self.header[c.index])] or found
        found = [column for column in found if not column.is_unique] or found
        if len(found) == 1 and not self._is_plainly_label(found[0]):
            few = found[0].kind == "words" and len(found[0].filled) <= _ONE_OF_EACH
            if found[0].distinct > 1 and (not found[0].is_unique or (few and found[0].width <= 16)):
                self._ask("label", found)
            return []
        if len(found) == 1:
            return found
        return [c for c in found if is_blank(self.header[c.index]) or not c.is_unique]

    def _flags(self) -> list[Values]:
        return [
            column
            for column in self._free()
            if column.is_flags
            and not is_blank(self.header[column.index])
            and self.meanings[column.index][0] not in ("other", "id")
        ]

    def _is_plainly_label(self, column: Values) -> bool:
        """Whether the one column that could be the label can be taken without asking."""
        no_name_known = column in self.verdicts or not any(role for role, _ in self.meanings)
        only_two = sum(len(c.filled) > len(c.cells) / 10 for c in self.columns) == 2
        # Label Studio names the column after the project's own control.
        is_annotation = "lead_time" in self.header and column.kind == "words"
        return is_blank(self.header[column.index]) or (no_name_known and only_two) or is_annotation

    def _list(self, columns: list[Values]) -> str:
        def describe(column: Values) -> str:
            name = self.names[column.index][:LONGEST_NAME]
            unnamed = not self.header[column.index] and column.filled
            return f"{name} ({' '.join(column.filled[0][:16].split())})" if unnamed else name

        return ", ".join(map(describe, columns[:30]))

    def _ask(self, role: str, columns: list[Values]) -> None:
        template = (
            gettext_noop("Which column of %(name)s holds the text? It could be: %(columns)s.")
            if role == "text"
            else gettext_noop(
                "Which column of %(name)s holds the label, if any? It could be: %(columns)s."
            )
        )
        option = "--text" if role == "text" else '--label, or --label "" for none'
        error = ChoiceError(template, name=self.place, columns=self._list(columns), option=option)
        self.questions.append(Question(role, [self.names[c.index] for c in columns], error))


def _well_filled(columns: list[Values], beside: list[Values], share: float = 0.1) -> list[Values]:
    """A column that few rows fill, where another is full, holds remarks."""
    most = max((len(column.filled) for column in beside), default=0)
    return [column for column in columns if len(column.filled) >= share * most]


def _stem(name: str) -> str:
    return re.sub(r"(?<!s)s?[\W_]*\d*\W*$", "", label_key(name[:LONGEST_NAME]))


def _longest(columns: list[Values]) -> list[Values]:
    """The one that is clearly the longest, or those that are too close to tell apart."""
    longest = max((column.width for column in columns), default=0)
    return [column for column in columns if column.width * 1.5 >= longest]
