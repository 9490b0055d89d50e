from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from classifier.access import Request, field_view
from classifier.errors import UserError
from classifier.files.text import plain_text
from classifier.forms.predictions import ClassifyForm
from classifier.integrations.articles import article_at
from classifier.models import Field, Role
from classifier.predictions.answers import KeywordAnswerer, answerer, cutting_once, get_version
from classifier.predictions.explanations import answers_beside, classify, find_keywords
from classifier.predictions.preloading import is_warm
from classifier.views.middleware import translated
from classifier.views.submissions import changes_nothing

PATIENCE_SECONDS = 2


@changes_nothing
@field_view(Role.VIEWER)
def classify_page(request: Request, field: Field) -> HttpResponse:
    """It is a POST only because an article is too long for an address."""
    form = ClassifyForm(request.POST if request.method == "POST" else None)
    context: dict[str, Any] = {
        "form": form,
        "numbers": field.versions.usable().order_by("-number").values_list("number", "pk"),
        "asked": request.POST.get("version", request.GET.get("version", "")),
    }
    if form.is_valid() and not is_warm(PATIENCE_SECONDS):
        context["warming"] = True
    elif form.is_valid():
        asked = form.cleaned_data
        try:
            version = answerer(field, get_version(field, asked["version"]))
            title, text = article_at(asked["text"]) or (asked["title"], asked["text"])
            with cutting_once(field):
                if isinstance(version, KeywordAnswerer):
                    context["found"] = find_keywords(version, plain_text(title), plain_text(text))
                else:
                    context["answer"] = classify(version, title, text, asked["label"])
                beside = answers_beside(field, title, text)
            fields = {one.name: one for one in field.project.all_fields}
            context["beside"] = [(fields[name], result) for name, result in beside]
        except UserError as error:
            form.add_error(None, translated(error))
    template = "predictions/answer.html" if request.htmx else "predictions/classify.html"
    return render(request, template, context)
