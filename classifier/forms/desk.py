"""What the desk's script sends."""

from typing import Annotated, Any

from django import forms
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy
from pydantic import Field, TypeAdapter, ValidationError

from classifier.desk import queues
from classifier.desk.queues import Queue
from classifier.documents.filters import MAX_ID
from classifier.documents.queries import MAX_QUERY_LENGTH, parse_query
from classifier.files.limits import MAX_LABEL_CHARACTERS
from classifier.forms.checked import CheckedForm

MAX_NOTE_LENGTH = 1000
MOST_CARDS = 5
MOST_IDS = 1000

Id = Annotated[int, Field(strict=True, ge=1, le=MAX_ID)]
Name = Annotated[str, Field(max_length=MAX_LABEL_CHARACTERS, pattern=r"^[^\x00]+$")]

QUEUE_TITLES = {
    queues.TEACH: _("Teaches most"),
    queues.NEWEST: _("Newest first"),
    queues.LABEL: pgettext_lazy("a queue", "One label"),
    queues.SEARCH: _("Search"),
    queues.FLAGGED: _("Flagged"),
    queues.SUSPECTS: _("Suspects"),
    queues.AUDIT: _("Audit"),
    queues.MEASURE: _("Measure it now"),
}


class IdsField(forms.Field):
    """Ids with commas between them."""

    def to_python(self, value: str | None) -> list[int]:
        one = forms.IntegerField(min_value=1, max_value=MAX_ID)
        return [one.clean(part) for part in value.split(",", MOST_IDS)] if value else []


class QueueForm(CheckedForm):
    queue = forms.ChoiceField(choices=list(QUEUE_TITLES.items()), required=False)
    label = forms.IntegerField(min_value=1, max_value=MAX_ID, required=False)
    q = forms.CharField(label=_("Search"), max_length=MAX_QUERY_LENGTH, required=False)

    def chosen(self) -> Queue:
        values = self.checked()
        name = values["queue"] or queues.TEACH
        label = values["label"] if name == queues.LABEL else None
        q = values["q"] if name == queues.SEARCH else ""
        # A bad search is refused by the page, before its script asks for documents.
        parse_query(q)
        return Queue(name, label, q)


class NextForm(CheckedForm):
    count = forms.IntegerField(min_value=0, max_value=MOST_CARDS)
    had = IdsField(required=False)
    unsaved = IdsField(required=False)
    # Those that it had, and wants again with the live version's suggestions.
    stale = IdsField(required=False)


class ByFieldField(forms.Field):
    """A JSON object whose keys are ids of fields."""

    def __init__(self, values: Any) -> None:
        super().__init__(required=False)
        self.shape: TypeAdapter[dict[int, Any]] = TypeAdapter(dict[int, values])

    def to_python(self, value: str | None) -> dict[int, Any]:
        try:
            return self.shape.validate_json(value or "{}")
        except ValidationError as error:
            raise forms.ValidationError(error.errors()[0]["msg"]) from None


class SaveForm(CheckedForm):
    action = forms.ChoiceField(choices=[(name, name) for name in ("tag", "flag", "skip", "undo")])
    ticket = forms.CharField()
    key = forms.UUIDField()
    labels = ByFieldField(Annotated[list[Id | Name], Field(max_length=MOST_IDS)])
    reprints = IdsField(required=False)
    overrules = forms.IntegerField(min_value=0, max_value=2**31 - 1, required=False)
    note = forms.CharField(max_length=MAX_NOTE_LENGTH, required=False)
    proposals = ByFieldField(Name)

    def clean_labels(self) -> dict[int, list[int | str]]:
        if self.data.get("action") == "tag" and not self.cleaned_data["labels"]:
            raise forms.ValidationError(_("Pick a label first."))
        return self.cleaned_data["labels"]


class UnflagForm(CheckedForm):
    raised_at = forms.DateTimeField()
