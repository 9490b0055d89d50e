"""Rules: saved searches that suggest or set a label. `rule_matching` does their work."""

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
from classifier.models.cached_sql import cached_rows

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


@transaction.atomic
def add_rule(
    field: Field, user: User, query: str, label_id: int, action: str, *, archive: bool
) -> tuple[Rule, Job]:
    Field.objects.select_for_update(no_key=True).get(pk=field.pk)
    if field.takes_keywords:
        raise UserError(gettext_noop("A field of keywords has no rules."))
    if not parse_query(query := " ".join(query.split())).groups:
        raise UserError(gettext_noop("A rule needs at least one word that documents must hold."))
    if not (label := Label.objects.active(field).filter(pk=label_id).first()):
        raise UserError(gettext_noop("That label was retired or merged. Pick another."))
    others = list(listed_rules(field))
    if any((one.query, one.current_label, one.action) == (query, label, action) for one in others):
        raise UserError(gettext_noop("There is such a rule already."))
    if len(others) >= MAX_RULES:
        template = gettext_noop("There can be at most %(limit)s rules. Delete one first.")
        raise UserError(template, limit=MAX_RULES)
    first_id = 0 if archive else id_range(field.project)[1] + 1
    rule = field.rules.create(query=query, label=label, action=action, first_id=first_id)
    template = gettext_noop("Added the rule “%(query)s” for “%(label)s”")
    record(field, user, Event.Kind.SETTINGS, template, query=query, label=label.name)
    return rule, start_job(APPLY, field, user)


@transaction.atomic
def set_state(
    field: Field, user: User, rule_id: int, state: Rule.State, *, take_back: bool = False
) -> tuple[Rule, Job]:
    """A resumed rule catches up with what arrived while it was paused."""
    if not (rule := listed_rules(field).select_for_update(of=["self"]).filter(pk=rule_id).first()):
        raise UserError(gettext_noop("That rule was deleted."))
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


def suggesting_rules(field: Field, document_id: int) -> list[Rule]:
    """The active ones that match the document, oldest first. With one label, only that one."""
    ids = [pk for (pk,) in _suggesting(field.pk, document_id)]
    rules = listed_rules(field).filter(pk__in=ids).order_by("pk") if ids else ()
    usable = [rule for rule in rules if not rule.current_label.retired]
    return usable if field.multi_label else usable[:1]


@cached_rows
def _suggesting(field_id: int, document_id: int) -> QuerySet[Any]:
    own = RuleMatch.objects.suggesting().filter(document=document_id, rule__field=field_id)
    return own.values_list("rule")
