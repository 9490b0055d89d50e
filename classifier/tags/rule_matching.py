"""Bringing a field's tags in line with its rules, whenever documents arrive or a rule changes."""

import logging
from collections.abc import Callable, Collection
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from classifier.bulk import batches, give_way, insert_rows
from classifier.documents.filters import DocumentFilter, filtered_documents
from classifier.errors import UserError, gettext_noop
from classifier.events import RunningTotal, record
from classifier.jobs.failures import explain
from classifier.jobs.follow_up import start_scoring
from classifier.jobs.runner import Progress, Stopped
from classifier.models import (
    Audit,
    Document,
    Event,
    Field,
    Flag,
    Job,
    Origin,
    Rule,
    RuleMatch,
    TagChange,
)
from classifier.models.documents import (
    AUDITED_BELOW,
    BLIND_SHARE,
    NOT_BY_PEOPLE,
    SAME_TAGGING,
    DocumentQuerySet,
)
from classifier.projects.label_lookup import label_ids_by_document
from classifier.tags.changes import set_tags, withdraw_tags

logger = logging.getLogger(__name__)

# One in twenty would leave a small rule unchecked, and a large one would fill the desk.
FEWEST_AUDITS = 5
MOST_AUDITS_A_RUN = 200


def run_rules(job: Job, progress: Progress) -> dict[str, Any]:
    apply_rules(job.field, progress)
    # The model may tag what a rule has let go.
    start_scoring(job.field)
    return {"url": reverse("rules", args=[job.field.address])}


def apply_rules(field: Field, progress: Progress) -> None:
    """It starts from what is stored, so it can run any number of times."""
    rules = field.rules.select_related("label__merged_into").order_by("pk")
    runs = [_Run(field, rule, progress) for rule in rules]
    # All let go first, so that another rule can take what one has freed.
    for run in runs:
        run.attempt(run.let_go)
    for run in runs:
        run.attempt(run.take)
        run.finish()


def matching(rule: Rule) -> DocumentQuerySet:
    return filtered_documents(rule.field, DocumentFilter(q=rule.query), rule.first_id)


class _Run:
    """One pass of one rule, with at most two entries in the history."""

    def __init__(self, field: Field, rule: Rule, progress: Progress) -> None:
        self.field, self.rule, self.progress = field, rule, progress
        self.label = rule.current_label
        self.error: UserError | None = None
        self.is_active = rule.state == Rule.State.ACTIVE and not self.label.retired
        self.given, self.taken_back = (
            RunningTotal(field, template, query=rule.query, label=self.label.name)
            for template in (
                gettext_noop("The rule “%(query)s” set “%(label)s” (documents: %(count)s)"),
                gettext_noop("The rule “%(query)s” took back “%(label)s” (documents: %(count)s)"),
            )
        )

    def attempt(self, step: Callable[[], None]) -> None:
        """A rule that fails holds up neither the other rules nor the model."""
        if self.error:
            return
        try:
            step()
        except Stopped:
            raise
        except UserError as error:
            self.error = error
        except Exception as error:
            # A full disk or a lost database is no fault of the rule's, and the job waits for it.
            if explain(error):
                raise
            logger.exception("Rule %s failed", self.rule.pk)
            template = gettext_noop("An unexpected error stopped it (%(name)s). The log has more.")
            self.error = UserError(template, name=type(error).__name__)

    def finish(self) -> None:
        row, error = self.field.rules.filter(pk=self.rule.pk), self.error
        if error:
            with transaction.atomic():
                row.update(error_template=error.template, error_values=error.values)
                if not self.rule.error_template:
                    template = gettext_noop("The rule “%(query)s” failed")
                    record(self.field, None, Event.Kind.SETTINGS, template, query=self.rule.query)
        elif self.rule.state == Rule.State.DELETED:
            row.delete()
        elif self.rule.error_template:
            row.update(error_template="", error_values={})

    def let_go(self) -> None:
        """Of all its documents, or of those that no longer match: a text or the rule was edited."""
        keeps_none = self.rule.takes_back or self.label.retired
        if self.rule.state == Rule.State.DELETED and not keeps_none:
            return
        # Deleted documents keep their match, for the day that they are restored.
        stale = set(self.rule.documents().ids())
        if stale and not keeps_none:
            stale.difference_update(matching(self.rule).ids())
        for number, ids in enumerate(batches(sorted(stale))):
            self.progress(number * len(ids) / len(stale))
            self._take_back(ids)
            give_way()

    def take(self) -> None:
        if not self.is_active:
            return
        # In the order of the draw, so that the first ones are a random sample to audit.
        new = self._open(matching(self.rule)).order_by("sample_key").ids()
        self.audits_left = MOST_AUDITS_A_RUN
        for number, ids in enumerate(batches(new)):
            self.progress(number * len(ids) / len(new))
            self._give(ids)
            give_way()

    def _open(self, documents: DocumentQuerySet) -> DocumentQuerySet:
        """Not blind, flagged or decided by a person, and new to this rule."""
        return documents.filter(
            ~Exists(self.rule.matches.filter(document=OuterRef("pk"))),
            ~Exists(TagChange.objects.standing().filter(SAME_TAGGING, decided=True)),
            ~Exists(Flag.objects.filter(document=OuterRef("pk"), settled_in=None)),
            ~Q(sample_key__lt=BLIND_SHARE),
            origin__in=NOT_BY_PEOPLE,
        )

    def _locked(self, ids: Collection[int]) -> DocumentQuerySet:
        """None, if the rule was changed meanwhile. That has queued another run."""
        columns = "pk", "state", "query", "label_id", "action", "first_id"
        same = Rule.objects.select_for_update(of=["self"]).filter(
            label__merged_into=self.rule.label.merged_into_id,
            **{column: getattr(self.rule, column) for column in columns},
        )
        documents = Document.objects.in_field(self.field).filter(pk__among=ids if same else [])
        documents.select_for_update().order_by("pk").ids()
        return documents

    @transaction.atomic
    def _give(self, ids: list[int]) -> None:
        documents = self._open(self._locked(ids)).filter(deleted_in=None).order_by("sample_key")
        rows = {pk: rest for pk, *rest in documents.values_list("pk", "origin", "sample_key")}
        if self.rule.sets:
            tags, label_id = label_ids_by_document(self.field, rows), self.label.pk
            ruled = {pk for pk, (origin, _) in rows.items() if origin == Origin.RULE}
            lacking = {pk for pk in rows if label_id not in tags.get(pk, ())}
            if not self.field.multi_label:
                # The rule that came first keeps the document.
                rows = {pk: row for pk, row in rows.items() if pk not in ruled or pk not in lacking}
            beside = tags if self.field.multi_label else {}
            changing = [pk for pk in rows if pk in lacking or pk not in ruled]
            self._set(self.given, {pk: {label_id, *beside.get(pk, ())} for pk in changing})
            self._draw_audits({pk: key for pk, (_, key) in rows.items()})
        insert_rows(RuleMatch, ("document_id",), [(pk,) for pk in rows], rule_id=self.rule.pk)

    def _draw_audits(self, keys: dict[int, float]) -> None:
        """Those of the model's tags that were replaced are called off."""
        audits = Audit.objects.filter(field=self.field)
        audits.filter(document__among=list(keys), of_rule=False).delete()
        own = audits.filter(of_rule=True, document__in=self.rule.matches.values("document"))
        lacking = FEWEST_AUDITS - own[:FEWEST_AUDITS].count()
        drawn = [
            pk for n, (pk, key) in enumerate(keys.items()) if key < AUDITED_BELOW or n < lacking
        ]
        drawn = drawn[: self.audits_left]
        self.audits_left -= len(drawn)
        Audit.objects.bulk_create(
            (Audit(document_id=pk, field=self.field, of_rule=True) for pk in drawn),
            ignore_conflicts=True,
        )

    @transaction.atomic
    def _take_back(self, ids: list[int]) -> None:
        ids = self.rule.documents().filter(pk__among=self._locked(ids).ids()).ids()
        self.rule.matches.filter(document__among=ids).delete()
        if not self.rule.sets:
            return
        tags, backed = label_ids_by_document(self.field, ids), {pk: set[int]() for pk in ids}
        others = RuleMatch.objects.filter(
            document__among=ids, rule__field=self.field, rule__action=Rule.Action.SET
        )
        for pk, own, merged in others.values_list(
            "document", "rule__label", "rule__label__merged_into"
        ):
            backed[pk] |= {merged or own}.intersection(tags[pk])
        fewer = [pk for pk in ids if backed[pk] and self.label.pk not in backed[pk]]
        self._set(self.taken_back, {pk: set(tags[pk]) - {self.label.pk} for pk in fewer})
        if freed := [pk for pk in ids if not backed[pk]]:
            self.taken_back.add(lambda event: withdraw_tags(event, self.field, freed, Origin.RULE))
            Audit.objects.filter(field=self.field, document__among=freed, of_rule=True).delete()

    def _set(self, total: RunningTotal, wanted: dict[int, set[int]]) -> None:
        if wanted:
            total.add(lambda event: set_tags(event, self.field, wanted, Origin.RULE))
