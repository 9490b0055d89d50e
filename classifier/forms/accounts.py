from typing import Any

from django import forms
from django.contrib.auth.forms import (
    AuthenticationForm,
    PasswordChangeForm,
    SetPasswordForm,
    UserCreationForm,
)
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from classifier import access
from classifier.accounts import users
from classifier.errors import UserError
from classifier.models import Project, Role


class ShortHints(forms.BaseForm):
    """Django's own hints are lists of rules. Its errors name the rule that was broken anyway."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name, field in self.fields.items():
            field.help_text = _("At least 8 characters.") if name.endswith("password1") else ""


class NewAccountForm(ShortHints, UserCreationForm):  # type: ignore[type-arg]
    pass


class NewPasswordForm(ShortHints, SetPasswordForm):  # type: ignore[type-arg]
    pass


class ChangePasswordForm(ShortHints, PasswordChangeForm):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        del self.fields["old_password"].widget.attrs["autofocus"]


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        address = self.request.META.get("REMOTE_ADDR", "") if self.request else ""
        name = self.cleaned_data.get("username", "")
        try:
            users.begin_sign_in(name, address)
        except UserError as error:
            raise forms.ValidationError(_(error.template), code="throttled") from None
        data = super().clean()
        if self.get_user():
            users.end_sign_in(name, address)
        return data


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What it is for"), max_length=100)
    project: "forms.ModelChoiceField[Project]" = forms.ModelChoiceField(
        None, label=_("Project"), required=False, empty_label=_("All of my projects")
    )
    classify_only = forms.BooleanField(label=_("For classifying only"), required=False)

    def __init__(self, user: User, *arguments: Any) -> None:
        super().__init__(*arguments)
        field: Any = self.fields["project"]
        field.queryset = access.projects_of(user).order_by("name")
        field.label_from_instance = lambda project: project.name


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        label=_("Role"), choices=Role.choices, coerce=lambda value: Role(int(value)), initial=2
    )


class MemberForm(RoleForm):
    field_order = ["user", "role"]
    user = forms.ModelChoiceField(
        User.objects.filter(is_active=True),
        label=_("User name"),
        to_field_name="username",
        widget=forms.TextInput,
        error_messages={"invalid_choice": _("No account has that name. Invite them with a link.")},
    )

    def __init__(self, project: Project, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.project = project

    def clean_user(self) -> User:
        user: User = self.cleaned_data["user"]
        if member := self.project.members.filter(user=user).first():
            raise forms.ValidationError(
                _("%(name)s is a member already, with the role “%(role)s”. Change it in the list."),
                params={"name": user.username, "role": member.get_role_display()},
            )
        return user
