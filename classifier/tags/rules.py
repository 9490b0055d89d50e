"""Rules: saved searches that suggest or set a label. `rule_matching` does their work."""

from collections.abc import Collection
from copy import copy
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from classifier.documents.paging import id_range
from classifier.documents.queries import parse_query
from classifier.errors import UserError, gettext_noop
from classifier.events import record
from classifier.jobs.follow_up import SCORING_KEY
from classifier.jobs.queueing import JobKind, start_job
from classifier.models import Audit, Document, Event, Field, Job, Label, Rule, RuleMatch, Tag
from classifier.models.cached_sql import cached_rows_by_id
from classifier.projects.keywords import keyword_ids
from classifier.projects.labels import take_turn
from classifier.tags.rule_matching import matching

# It takes turns with scoring, so that a rule and the model never tag at once.
APPLY = JobKind("rules", gettext_noop("Applying the rules"), concurrency_key=SCORING_KEY)
MAX_RULES = 200

_TEMPLATES = {
    Rule.State.ACTIVE: gettext_noop("Resumed the rule “%(query)s”"),
    Rule.State.PAUSED: gettext_noop("Paused the rule “%(query)s”"),
    Rule.State.DELETED: gettext_noop("Deleted the rule “%(query)s”"),
}


class Figures(NamedTuple):
    # Those on which its tag or suggestion stands.
    documents: int
    # Of its tags, the blind audits. Of its suggestions, all that people have answered.
    checked: int
    right: int

    @property
    def precision(self) -> float:
        return self.right / max(self.checked, 1)


def listed_rules(field: Field) -> QuerySet[Rule]:
    listed = field.rules.exclude(state=Rule.State.DELETED)
    return listed.select_related("label__merged_into").order_by("-pk")


def get_rule(field: Field, rule_id: int) -> Rule:
    if rule := listed_rules(field).filter(pk=rule_id).first():
        return rule
    raise UserError(gettext_noop("That rule was deleted."))


@transaction.atomic
def add_rule(
    field: Field, user: User, query: str, label: int | str, action: str, *, archive: bool
) -> tuple[Rule, Job]:
    """`label` is an id, or the name of a keyword, which is added if it is new."""
    take_turn(field)
    if listed_rules(field).count() >= MAX_RULES:
        template = gettext_noop("There can be at most %(limit)s rules. Delete one first.")
        raise UserError(template, limit=MAX_RULES)
    rule = Rule(field=field, first_id=0 if archive else id_range(field.project)[1] + 1)
    _define(rule, query, label, action)
    template = gettext_noop("Added the rule “%(query)s” for “%(label)s”")
    record(field, user, Event.Kind.SETTINGS, template, query=rule.query, label=rule.label.name)
    return rule, start_job(APPLY, field, user)


@transaction.atomic
def edit_rule(
    field: Field,
    user: User,
    rule_id: int,
    *,
    query: str | None = None,
    label: int | str | None = None,
    action: str | None = None,
    archive: bool | None = None,
) -> tuple[Rule, Job]:
    """Its tags and suggestions follow, except where a person has decided."""
    take_turn(field)
    rule = _locked(field, rule_id)
    former = copy(rule)
    if archive is not None and archive == bool(rule.first_id):
        older = field.project.documents.filter(created_at__lt=rule.created_at).order_by("pk")
        rule.first_id = 0 if archive else (older.values_list("pk", flat=True).last() or 0) + 1
    query = rule.query if query is None else query
    _define(rule, query, rule.current_label.pk if label is None else label, action or rule.action)
    if (rule.label, rule.action) != (former.current_label, former.action):
        # The former rule takes its own tags back, and its figures go with it.
        former.pk, former.state, former.takes_back = None, Rule.State.DELETED, True
        former.save()
        rule.matches.update(rule=former)
    elif (rule.query, rule.first_id) != (former.query, former.first_id):
        # People's answers say nothing of it where it no longer matches.
        answered = Document.objects.in_field(field).tagged_by_people().values("pk")
        checks = rule.matches.filter(document__in=answered)
        checks.exclude(document__in=matching(rule).values("pk")).delete()
    else:
        return rule, start_job(APPLY, field, user)
    template = gettext_noop("Changed the rule “%(former)s”: now “%(query)s” for “%(label)s”")
    values = {"former": former.query, "query": rule.query, "label": rule.label.name}
    record(field, user, Event.Kind.SETTINGS, template, **values)
    return rule, start_job(APPLY, field, user)


def _define(rule: Rule, query: str, label: int | str, action: str) -> None:
    field, query = rule.field, " ".join(query.split())
    if not parse_query(query).groups:
        raise UserError(gettext_noop("A rule needs at least one word that documents must hold."))
    ids = keyword_ids(field, [label]) if isinstance(label, str) else [label]
    if not (chosen := Label.objects.active(field).filter(pk__in=ids).first()):
        raise UserError(gettext_noop("That label was retired or merged. Pick another."))
    twins = listed_rules(field).exclude(pk=rule.pk).filter(query=query, action=action)
    if any(one.current_label == chosen for one in twins):
        raise UserError(gettext_noop("There is such a rule already."))
    rule.query, rule.label, rule.action = query, chosen, action
    rule.save()


def _locked(field: Field, rule_id: int) -> Rule:
    field.rules.select_for_update().filter(pk=rule_id).exists()
    return get_rule(field, rule_id)


@transaction.atomic
def set_state(
    field: Field, user: User, rule_id: int, state: Rule.State, *, take_back: bool = False
) -> tuple[Rule, Job]:
    """A resumed rule catches up with what arrived while it was paused."""
    rule = _locked(field, rule_id)
    if state != rule.state:
        record(field, user, Event.Kind.SETTINGS, _TEMPLATES[state], query=rule.query)
    rule.state = state
    rule.takes_back = state != Rule.State.ACTIVE and (take_back or rule.takes_back)
    rule.save()
    return rule, start_job(APPLY, field, user)


def figures(rule: Rule) -> Figures:
    matched = Document.objects.of(rule.field).filter(pk__in=rule.matches.values("document"))
    checked = matched.tagged_by_people()
    if rule.sets:
        audits = Audit.objects.filter(field=rule.field, of_rule=True, event__undone=False)
        checked = checked.filter(pk__in=audits.values("document"))
    agreed = Exists(Tag.objects.filter(document=OuterRef("pk"), label=rule.current_label))
    return Figures(rule.documents().count(), checked.count(), checked.filter(agreed).count())


def rules_behind(field: Field, document_id: int, tags: Collection[int | str] = ()) -> list[Rule]:
    """Those that suggest a label for the document, or set one of its `tags`, oldest first.

    With one label, only the first.
    """
    ids = [pk for (pk,) in _matched(document_id, field.pk)]
    rules = listed_rules(field).filter(pk__in=ids).order_by("pk") if ids else ()

    def has_say(rule: Rule) -> bool:
        label = rule.current_label
        if rule.sets:
            return label.pk in tags or label.name in tags
        return rule.state == Rule.State.ACTIVE and not label.retired

    usable = list(filter(has_say, rules))
    return usable if field.multi_label else usable[:1]


@cached_rows_by_id
def _matched(document_id: int, field_id: int) -> QuerySet[Any]:
    return RuleMatch.objects.filter(document=document_id, rule__field=field_id).values_list("rule")
