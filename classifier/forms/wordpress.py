from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext, pgettext
from django.utils.translation import gettext_lazy as _

from classifier.files.text import label_key
from classifier.forms.stale import EditForm
from classifier.integrations.wordpress.sites import MAX_USERNAME_LENGTH
from classifier.models import Project


class LoginForm(forms.Form):
    username = forms.CharField(
        label=_("WordPress user name"),
        max_length=MAX_USERNAME_LENGTH,
        help_text=_("An Editor or an Administrator of the site."),
        widget=forms.TextInput(attrs={"autocomplete": "off"}),
    )
    password = forms.CharField(
        label=_("Application password"),
        max_length=200,
        help_text=_("Make one in WordPress, under Users → Profile → Application Passwords."),
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
    )


class TakenForm(forms.Form):
    takes_drafts = forms.BooleanField(
        label=_("Take drafts and scheduled posts too, to tag them before they go out"),
        required=False,
    )
    takes_private = forms.BooleanField(
        label=_("Take private and password-protected posts too, which all members will see"),
        required=False,
    )


class ConnectForm(LoginForm, TakenForm):
    url = forms.CharField(
        label=_("The site's address"),
        widget=forms.TextInput(attrs={"placeholder": "https://", "inputmode": "url"}),
    )
    category_field = forms.ChoiceField(label=_("Its categories go into"), required=False)
    tag_field = forms.ChoiceField(label=_("Its tags go into"), required=False)

    field_order = ["url", "username", "password", "category_field", "tag_field"]

    def __init__(self, data: Any, project: Project | None) -> None:
        """It asks about fields only where the project has one in use that would do."""
        super().__init__(data)
        self.new_names = {
            "category_field": pgettext("WordPress", "categories"),
            "tag_field": pgettext("WordPress", "tags"),
        }
        used = [one for one in project.all_fields if one.labels.exists()] if project else []
        for key, new_name in self.new_names.items():
            names = [one.name for one in used if one.takes_keywords == (key == "tag_field")]
            choices = [(name, name) for name in names]
            if label_key(new_name) not in map(label_key, names):
                choices.append(("", gettext("A new field")))
            if names:
                self.fields[key].choices = choices  # type: ignore[attr-defined]
                self.fields[key].initial = names[0]
            else:
                del self.fields[key]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        return data | {key: data.get(key) or name for key, name in self.new_names.items()}


class SiteForm(EditForm, TakenForm):
    creates_terms = forms.BooleanField(
        label=_("When writing back, create the categories and tags that the site lacks"),
        required=False,
    )
    paused = forms.BooleanField(label=_("Paused: nothing is read or written"), required=False)


class UndoForm(forms.Form):
    hours = forms.TypedChoiceField(
        label=_("What to undo"),
        coerce=int,
        choices=[
            (1, _("The last hour")),
            (24, _("The last 24 hours")),
            (7 * 24, _("The last 7 days")),
            (0, _("All that was ever written")),
        ],
    )

    def since(self) -> datetime | None:
        hours = self.cleaned_data["hours"]
        return timezone.now() - timedelta(hours=hours) if hours else None
