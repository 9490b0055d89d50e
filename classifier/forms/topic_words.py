import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from classifier.forms.stale import EditForm
from classifier.han import HAN

# A space parts two Chinese words, but joins two English ones into a phrase.
_SEPARATOR = re.compile(rf"[,;，、；\r\n]|(?<=[{HAN}])\s|\s(?=[{HAN}])")


class TopicWordsForm(EditForm):
    chinese = forms.CharField(
        label=_("In Chinese"), required=False, widget=forms.Textarea({"rows": 5, "lang": "zh-Hans"})
    )
    english = forms.CharField(
        label=_("In English"), required=False, widget=forms.Textarea({"rows": 5, "lang": "en"})
    )

    def __init__(self, *arguments: Any, words: list[str]) -> None:
        initial = {
            "chinese": "、".join(word for word in words if not word.isascii()),
            "english": ", ".join(word for word in words if word.isascii()),
        }
        super().__init__(*arguments, initial=initial)

    def words(self) -> list[str]:
        return _SEPARATOR.split("\n".join(self.cleaned_data[name] for name in self.fields))
