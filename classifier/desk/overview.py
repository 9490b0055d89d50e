"""Where a project stands, and what to do next."""

from typing import NamedTuple

from django.db.models import Count
from django.utils.translation import gettext as _

from classifier.datasets.conflicts import open_conflicts
from classifier.desk.queues import open_flags
from classifier.documents.visibility import visible_taggings
from classifier.models import Field, Label, Origin, Role
from classifier.models.documents import open_origins
from classifier.projects.label_lookup import open_proposals
from classifier.tags.rules import listed_rules


class Totals(NamedTuple):
    documents: int
    by_people: int
    by_model: int
    by_rules: int
    untagged: int
    labels: int


class Step(NamedTuple):
    """A thing to do. `page` is a URL's name."""

    reason: str
    action: str
    page: str
    role: Role
    query: str = ""


def totals(field: Field) -> Totals:
    origins = visible_taggings(field).values_list("origin").order_by()
    counts = dict(origins.annotate(Count("pk")))
    untagged, by_model = counts.pop("", 0), counts.pop(Origin.MODEL, 0)
    by_rules = counts.pop(Origin.RULE, 0)
    by_people, labels = sum(counts.values()), Label.objects.active(field).count()
    documents = by_people + by_model + by_rules + untagged
    return Totals(documents, by_people, by_model, by_rules, untagged, labels)


def next_steps(field: Field, counts: Totals, role: Role) -> list[Step]:
    """The most pressing first, and only those that this role may take."""
    flags = open_flags().filter(project=field.project, document__deleted_in=None)
    origins = open_origins(field)
    left = counts.untagged + counts.by_rules * (Origin.RULE in origins)
    left += counts.by_model * (Origin.MODEL in origins)
    steps = [
        listed_rules(field).exclude(error_template="").exists()
        and Step(_("A rule has failed."), _("See the rules"), "rules", Role.ADMIN),
        field.versions.filter(waiting=True).exists()
        and Step(
            _("A new version is waiting for your decision."),
            _("See the versions"),
            "versions",
            Role.ADMIN,
        ),
        counts.labels < 2
        and not field.takes_keywords
        and Step(_("A model needs at least two labels."), _("Add labels"), "labels", Role.ADMIN),
        not field.live_id
        and counts.labels >= 2
        and counts.by_people
        and Step(
            _("There are tags to learn from, but no version is live."),
            _("Train a version"),
            "versions",
            Role.ADMIN,
        ),
        left
        and (counts.labels or field.takes_keywords)
        and Step(
            _("Documents are waiting for a tag. Each one that you tag teaches the model."),
            _("Open the desk"),
            "desk",
            Role.EDITOR,
        ),
        flags.exists()
        and Step(
            _("Editors have flagged documents for a second look."),
            _("See the flagged ones"),
            "desk",
            Role.EDITOR,
            "?queue=flagged",
        ),
        open_proposals(field).exists()
        and Step(
            _("Editors have proposed new labels."), _("See the proposals"), "labels", Role.ADMIN
        ),
        open_conflicts(field).exists()
        and Step(
            _("Some texts came in twice, with different labels."),
            _("Settle the conflicts"),
            "conflicts",
            Role.EDITOR,
        ),
        not left
        and Step(
            _("Every document has a tag. Upload new articles to go on."),
            _("Upload a file"),
            "datasets",
            Role.ADMIN,
        ),
        field.live_id
        and Step(
            _("Paste an article, and see which label the model gives it and why."),
            _("Classify a text"),
            "classify",
            Role.VIEWER,
        ),
    ]
    return [step for step in steps if isinstance(step, Step) and role >= step.role]
