from django import forms
from django.utils.translation import gettext_lazy as _

from classifier.coverage.periods import Period, period_of
from classifier.files.limits import MAX_LABEL_CHARACTERS
from classifier.forms.checked import CheckedForm
from classifier.models import Field
from classifier.models.documents import CONTRIBUTORS


class CoverageForm(CheckedForm):
    first = forms.DateField(label=_("First day"), required=False)
    last = forms.DateField(label=_("Last day"), required=False)
    by = forms.ChoiceField(
        label=_("Source"), required=False, choices=[(c, c) for c in CONTRIBUTORS]
    )

    def period(self, field: Field) -> Period:
        return period_of(field, self.checked()["first"], self.checked()["last"])


class StoryForm(CheckedForm):
    action = forms.ChoiceField(
        label=_("Action"), choices=[(a, a) for a in ("label", "keyword", "rule", "dismiss")]
    )
    name = forms.CharField(label=_("Label"), required=False, max_length=MAX_LABEL_CHARACTERS)
