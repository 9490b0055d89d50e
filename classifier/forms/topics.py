from django import forms
from django.utils.translation import gettext_lazy as _

from classifier.coverage.exploring import MOST_TOPICS
from classifier.coverage.topics import UNLABELLED, Scope
from classifier.forms.checked import CheckedForm
from classifier.forms.documents import IdsField
from classifier.models import Field


class ExploreForm(CheckedForm):
    within = forms.RegexField(rf"^({UNLABELLED}|[0-9]{{1,18}})$", label=_("Label"), required=False)
    count = forms.IntegerField(
        label=_("Number of topics"), required=False, min_value=1, max_value=MOST_TOPICS
    )

    def scope(self, field: Field) -> Scope:
        return Scope.of(field, self.checked()["within"])


class TopicForm(CheckedForm):
    action = forms.ChoiceField(
        label=_("Action"), choices=[(a, a) for a in ("label", "split", "drop", "restore")]
    )
    name = forms.CharField(label=_("Label"), required=False)


class JoinForm(CheckedForm):
    topic = IdsField(label=_("Topics"), required=False)
