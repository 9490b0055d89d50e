"""The Rules page."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.errors import UserError
from classifier.forms.rules import RuleForm, StateForm
from classifier.models import Field, Job, Label, Role, Rule
from classifier.tags import rules


@field_view(Role.VIEWER, to_post=Role.ADMIN)
def rules_page(request: Request, field: Field) -> HttpResponse:
    """`?q=` fills in the form for a new rule."""
    initial = {"q": request.GET.get("q", ""), "label": request.GET.get("label"), "archive": True}
    form = RuleForm(field, request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        query, label, action, archive = (form.cleaned_data[name] for name in form.fields)
        try:
            _, job = rules.add_rule(field, request.user, query, label, action, archive=archive)
            return redirect(job)
        except UserError as error:
            form.add_error(None, str(error))
    context = {
        "form": form,
        "starts_with_form": form.is_bound or initial["q"],
        "rules": [(rule, rules.figures(rule)) for rule in rules.listed_rules(field)],
        "has_labels": Label.objects.active(field).exists(),
        "job": field.jobs.filter(kind=rules.APPLY.name, state__in=Job.OPEN).first(),
    }
    return render(request, "rules/list.html", context)


@field_view(Role.ADMIN)
@require_POST
def change_rule(request: Request, field: Field, rule_id: int) -> HttpResponse:
    asked = StateForm(request.POST).checked()
    state, take_back = Rule.State(asked["state"]), asked["take_back"]
    return redirect(rules.set_state(field, request.user, rule_id, state, take_back=take_back)[1])
