"""For forms that have no place on a page to show their errors: links, buttons and scripts."""

from typing import Any

from django import forms

from classifier.documents.filters import MAX_ID
from classifier.errors import UserError, gettext_noop


class CheckedForm(forms.Form):
    def checked(self) -> dict[str, Any]:
        """The values, or the first problem as an error for the page that sent them."""
        for name, problems in self.errors.items():
            raise UserError(
                gettext_noop("“%(name)s” cannot be used: %(reason)s"),
                name=str(self[name].label),
                reason=str(problems[0]),
            )
        return self.cleaned_data

    def leave_out_bad(self) -> UserError | None:
        """For a page that shows the first problem beside its filters, and so lists nothing.

        The form then reads as if the bad values were not given.
        """
        try:
            self.checked()
        except UserError as error:
            data: Any = self.data
            self.data = {name: data[name] for name in data if name not in self.errors}
            self.full_clean()
            return error
        return None


def id_field(label: Any = None, *, required: bool = False, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(
        label=label, required=required, min_value=0, max_value=MAX_ID - 1, **options
    )
