from django import forms
from django.utils.translation import gettext_lazy as _

from classifier.forms.stale import EditForm
from classifier.queries.embedder import recipe_choices


class NewProjectForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    multi_label = forms.BooleanField(label=_("A document may have several labels"), required=False)


class ProjectForm(EditForm, NewProjectForm):
    recipe = forms.ChoiceField(
        label=_("Recipe"),
        choices=recipe_choices,
        help_text=_("How new versions are trained, unless you pick another for one of them."),
    )
    holdout = forms.IntegerField(
        label=_("Held-out share, in percent"),
        min_value=5,
        max_value=50,
        help_text=_("These tagged documents are set aside to score each version."),
    )
    requires_approval = forms.BooleanField(
        label=_("An admin approves every version before it goes live"), required=False
    )
