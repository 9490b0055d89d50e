"""The Rules page, and a rule's own."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from classifier.access import Request, field_view
from classifier.errors import UserError
from classifier.forms.rules import KEYWORD_ACTIONS, RuleEditForm, RuleForm, StateForm
from classifier.forms.stale import locks_project, require_seen
from classifier.models import Field, Job, Label, Role, Rule
from classifier.tags import rules
from classifier.views.middleware import translated


@field_view(Role.VIEWER, to_post=Role.ADMIN)
def rules_page(request: Request, field: Field) -> HttpResponse:
    """`?q=` and `?label=` fill in the form for a new rule."""
    label = request.GET.get("label", "")
    if field.takes_keywords and label.isdecimal():
        label = str(field.labels.filter(pk=label[:18]).first() or "")
    initial = {"q": request.GET.get("q", ""), "label": label, "archive": True}
    form = RuleForm(request.POST or None, field=field, initial=initial)
    if form.is_valid():
        try:
            return redirect(rules.add_rule(field, request.user, **form.definition())[1])
        except UserError as error:
            form.add_error(None, translated(error))
    actions = dict(KEYWORD_ACTIONS if field.takes_keywords else Rule.Action.choices)
    context = {
        "form": form,
        "starts_with_form": form.is_bound or initial["q"],
        "rules": [
            (rule, actions[rule.action], rules.figures(rule)) for rule in rules.listed_rules(field)
        ],
        "has_labels": field.takes_keywords or Label.objects.active(field).exists(),
        "job": field.jobs.filter(kind=rules.APPLY.name, state__in=Job.OPEN).first(),
    }
    return render(request, "rules/list.html", context)


@field_view(Role.ADMIN)
@locks_project
def rule_page(request: Request, field: Field, rule_id: int) -> HttpResponse:
    rule = rules.get_rule(field, rule_id)
    label = rule.current_label
    initial = {
        "q": rule.query,
        "label": label.name if field.takes_keywords else label.pk,
        "action": rule.action,
        "archive": not rule.first_id,
    }
    form = RuleEditForm(request.POST or None, field=field, initial=initial)
    if form.is_valid():
        try:
            return redirect(rules.edit_rule(field, request.user, rule_id, **form.definition())[1])
        except UserError as error:
            form.add_error(None, translated(error))
    return render(request, "rules/rule.html", {"form": form})


@field_view(Role.ADMIN)
@require_POST
@locks_project
def change_state(request: Request, field: Field, rule_id: int) -> HttpResponse:
    rule, asked = rules.get_rule(field, rule_id), StateForm(request.POST).checked()
    require_seen(request, rule.query, rule.current_label.pk, rule.action)
    state, take_back = Rule.State(asked["state"]), asked["take_back"]
    return redirect(rules.set_state(field, request.user, rule_id, state, take_back=take_back)[1])
