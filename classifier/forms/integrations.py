from collections.abc import Mapping
from typing import Any

from django import forms
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from classifier.errors import UserError, gettext_noop
from classifier.files.text import label_key
from classifier.forms.stale import EditForm
from classifier.integrations import feeds, outbound
from classifier.models import Label, Project


class AddressField(forms.CharField):
    widget = forms.URLInput(attrs={"placeholder": "https://"})

    def validate(self, value: str) -> None:
        super().validate(value)
        try:
            outbound.checked_url(value)
        except UserError as error:
            raise forms.ValidationError(_(error.template)) from None


class AddressForm(forms.Form):
    url = AddressField(label=_("The address of an RSS or Atom feed"))


class FeedForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=300, required=False)
    minutes = forms.IntegerField(
        label=_("Minutes between fetches"),
        min_value=feeds.SHORTEST_MINUTES,
        max_value=feeds.LONGEST_MINUTES,
    )
    fetches_articles = forms.BooleanField(
        label=_("Fetch the whole article where the feed has only a summary"), required=False
    )


class KnownFeedForm(EditForm, FeedForm):
    paused = forms.BooleanField(label=_("Paused"), required=False)

    def __init__(self, *arguments: Any, categories: list[tuple[str, str]], **options: Any) -> None:
        self.categories = dict(categories)
        super().__init__(*arguments, **options)

    def stored(self) -> dict[str, str]:
        return super().stored() | {f":{name}": label for name, label in self.categories.items()}

    def merge(self, seen: dict[str, str], stored: dict[str, str]) -> None:
        """The table of categories too, which a fetch may have lengthened meanwhile."""
        super().merge(seen, stored)
        data: Any = self.data
        rows = self.categories | {
            name: self.merged(name, seen.get(f":{name}", ""), label, stored.get(f":{name}", ""))
            for name, label in typed_categories(data)
        }
        data.setlist("category", list(rows))
        data.setlist("label", list(rows.values()))


def category_rows(project: Project, categories: Mapping[str, int | None]) -> list[tuple[str, str]]:
    """Each category, and the name of its label today."""
    labels = feeds.category_labels(project, categories)
    return [(name, spelt_label(labels[name]) if name in labels else "") for name in categories]


def spelt_label(label: Label) -> str:
    """A label of a further field goes by FIELD: LABEL."""
    return label.name if label.field.number == 1 else f"{label.field.name}: {label.name}"


def typed_label(project: Project, typed: str) -> Label | None:
    """The first field that has a label of this name counts, unless a field's name precedes it."""
    key, labels = label_key(typed), feeds.active_labels(project)
    wanted = Q(key=key)
    for field in project.all_fields:
        if key.startswith(prefix := f"{label_key(field.name)}:"):
            wanted |= Q(field=field, key=key.removeprefix(prefix).strip())
    return labels.filter(wanted).first()


def typed_categories(data: Any) -> list[tuple[str, str]]:
    return list(zip(data.getlist("category"), data.getlist("label"), strict=False))


def posted_categories(project: Project, data: Any) -> dict[str, int | None]:
    categories = {}
    for category, name in typed_categories(data):
        label = typed_label(project, name) if label_key(name) else None
        if label_key(name) and not label:
            raise UserError(gettext_noop("This project has no label “%(name)s”."), name=name)
        categories[category.replace("\0", "")] = label.pk if label else None
    return categories


class WebhookForm(forms.Form):
    url = AddressField(label=_("The receiver's address"))
    on_tags = forms.BooleanField(
        label=_("When tags change, a document is deleted, or a label is renamed or merged"),
        required=False,
        initial=True,
    )
    on_live = forms.BooleanField(label=_("When a version goes live"), required=False, initial=True)


class KnownWebhookForm(EditForm, WebhookForm):
    paused = forms.BooleanField(label=_("Paused: messages wait"), required=False)
