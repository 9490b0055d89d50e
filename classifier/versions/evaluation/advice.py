"""What an admin could do next to make a version better. Like its report, it does not change."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.translation import gettext as _

from classifier.ml.recipes.registry import LEARN_FROM_NAMES, SEMANTIC
from classifier.models import Field, Label, Version
from classifier.models.evaluations import ENOUGH_TO_TELL
from classifier.projects.label_names import shown_name
from classifier.projects.topic_words import has_only_its_name
from classifier.tags.disputes import disputed_pairs
from classifier.versions.evaluation.reports import confused_pairs, for_pages

FEW_TAGS = 20
GOOD_F1 = 0.9
MANY_LABELS = 30
MOST_OF_A_KIND = 3
# A pair is worth a word when it holds this many mistakes, and this share of its documents.
PAIR_COUNT, PAIR_SHARE = 4, 0.06
EDITORS_COUNT = 3
SWALLOWED_COUNT = 10
# The language model gains most below this many tags or characters, and little above this accuracy.
MEANING_TAGS, MEANING_LENGTH, MEANING_ACCURACY = 1000, 400, 0.95

Namer = Callable[[str], str]


class Advice(NamedTuple):
    text: str
    action: str
    url: str
    for_admins: bool = False


def advice_for(version: Version, *, own_names: bool = False) -> list[Advice]:
    """It names labels as pages do, or by their `own_names`."""
    if version.uploaded or version.field.takes_keywords:
        return []
    field, evaluation = version.field, version.evaluation
    report, diagnostics = (
        (evaluation.report, evaluation.diagnostics or {}) if evaluation else ({}, {})
    )
    named: Namer = str if own_names else partial(shown_name, field)
    report = for_pages(field, report) if report and not own_names else report
    return [
        *_rough(field, evaluation.stories if evaluation else 0),
        *_leaks(field, diagnostics, named),
        *_bare_names(version, named),
        *(_few_tags(version, report, named) if version.document_count else ()),
        *(_mixed_up(field, report) if report else ()),
        *(_swallowed(field, report) if report else ()),
        *_more_tags(field, diagnostics),
        *_language_model(version),
    ]


def disputes_behind(field: Field, report: dict[str, Any]) -> list[int]:
    """For each pair that the advice may name, how often people have disagreed on it."""
    pairs = [frozenset((p["one"]["id"], p["other"]["id"])) for p in _common_pairs(report)]
    disputes = disputed_pairs(field) if pairs else {}
    return [disputes.get(pair, 0) for pair in pairs]


def _link(name: str, field: Field, **query: Any) -> str:
    return reverse(name, args=[field.address]) + (f"?{urlencode(query)}" if query else "")


def _rough(field: Field, count: int) -> Iterator[Advice]:
    if count < ENOUGH_TO_TELL:
        text = _("A short run of blind tags at the desk will tell better how often it is right.")
        yield Advice(text, _("Measure it now"), _link("desk", field, queue="measure"))


def _leaks(field: Field, diagnostics: dict[str, Any], named: Namer) -> Iterator[Advice]:
    muted = set(field.muted_words.casefold().splitlines())
    leaks = [
        leak for leak in diagnostics.get("leaks", []) if leak["phrase"].casefold() not in muted
    ]
    for leak in leaks[:MOST_OF_A_KIND]:
        text = _(
            "“%(phrase)s” looks like a byline or a section's name. It heads or ends %(share)s of "
            "%(label)s and little else, so the model may lean on it and fail on other sources."
        )
        values = leak | {"label": named(leak["label"]), "share": f"{leak['coverage']:.0%}"}
        yield Advice(text % values, _("Mute it"), _link("word", field, word=leak["phrase"]))


def _bare_names(version: Version, named: Namer) -> Iterator[Advice]:
    """Labels of which the model knows next to nothing: no tags, and no words to start from."""
    untaught = [pk for pk, count in version.settings.get("tags", []) if not count]
    if version.recipe not in LEARN_FROM_NAMES or version.field.takes_keywords or not untaught:
        return
    labels = Label.objects.active(version.field).filter(pk__in=untaught)
    for label in islice(filter(has_only_its_name, labels), MOST_OF_A_KIND):
        text = _("%(label)s has only its name to go by. Give it a dozen words, or a few tags.")
        url = reverse("label", args=[version.field.address, label.pk]) + "#words"
        yield Advice(text % {"label": named(label.name)}, _("Give it words"), url)


def _few_tags(version: Version, report: dict[str, Any], named: Namer) -> Iterator[Advice]:
    names = dict(Label.objects.filter(field=version.field).values_list("pk", "name"))
    names |= {label["id"]: label["name"] for label in report.get("labels", [])}
    scores = zip(report.get("labels", []), report.get("scores", []), strict=True)
    good = {label["id"] for label, s in scores if s["f1"] >= GOOD_F1 and s["support"] >= 10}
    few = sorted(
        (count, pk)
        for pk, count in version.settings.get("tags", [])
        if count < FEW_TAGS and pk in names and pk not in good
    )
    # Of a large taxonomy, most labels are never used. Those in use matter first.
    few.sort(key=lambda pair: not pair[0] and len(few) > MANY_LABELS)
    for count, pk in few[: MOST_OF_A_KIND - 1] if len(few) > MOST_OF_A_KIND else few:
        text = _("%(label)s has too few tags to learn well: %(count)s. Aim for %(needed)s or more.")
        url = _link("desk", version.field, queue="label", label=pk)
        values = {"label": named(names[pk]), "count": count, "needed": FEW_TAGS}
        yield Advice(text % values, _("Find more"), url)
    if len(few) > MOST_OF_A_KIND:
        text = _("%(count)s more labels have fewer than %(needed)s tags.")
        values = {"count": len(few) - MOST_OF_A_KIND + 1, "needed": FEW_TAGS}
        yield Advice(text % values, _("See the labels"), _link("labels", version.field))


def _mixed_up(field: Field, report: dict[str, Any]) -> Iterator[Advice]:
    for place, pair in enumerate(_common_pairs(report)):
        people = report["disputes"][place] if "disputes" in report else 0
        values = _names(pair) | {"count": pair["count"] + pair["back"], "people": people}
        if people >= EDITORS_COUNT:
            text = _(
                "The model mixed up %(one)s and %(other)s %(count)s times, and people disagreed "
                "on them %(people)s times. Merge them, or describe where one ends."
            )
            yield Advice(text % values, _("Edit the labels"), _link("labels", field))
        elif not place:
            text = _(
                "The model mixed up %(one)s and %(other)s %(count)s times. "
                "Wrong tags are a common cause."
            )
            url = _link("desk", field, queue="suspects")
            yield Advice(text % values, _("Check the suspects"), url)


def _swallowed(field: Field, report: dict[str, Any]) -> Iterator[Advice]:
    """The worst case of a label of which half or more is taken for one other."""
    for pair in confused_pairs(report):
        values = _names(pair) | {"count": pair["count"], "total": pair["one"]["support"]}
        if values["count"] >= max(SWALLOWED_COUNT, values["total"] / 2):
            text = _(
                "%(count)s of %(total)s documents of %(one)s were taken for %(other)s. "
                "Merge the two, or give the first a description and words of its own."
            )
            yield Advice(text % values, _("Edit the labels"), _link("labels", field))
            return


def _names(pair: dict[str, Any]) -> dict[str, Any]:
    return {side: pair[side]["name"] for side in ("one", "other")}


def _common_pairs(report: dict[str, Any]) -> list[dict[str, Any]]:
    def is_common(pair: dict[str, Any]) -> bool:
        support = pair["one"]["support"] + pair["other"]["support"]
        return bool(pair["count"] + pair["back"] >= max(PAIR_COUNT, PAIR_SHARE * support))

    return list(filter(is_common, confused_pairs(report)))[:MOST_OF_A_KIND]


def _language_model(version: Version) -> Iterator[Advice]:
    evaluation = version.evaluation
    if version.recipe != "auto" or version.field.recipe == SEMANTIC or version.field.takes_keywords:
        return
    if evaluation and evaluation.accuracy >= MEANING_ACCURACY:
        return
    if version.document_count < MEANING_TAGS:
        text = _("With so few tags, a language model is worth trying. It knows words already.")
    elif version.settings.get("length", MEANING_LENGTH) < MEANING_LENGTH:
        text = _("On texts this short, a language model is worth trying. It often adds 2 points.")
    else:
        return
    yield Advice(text, _("Try it"), _link("semantic", version.field), for_admins=True)


def _more_tags(field: Field, diagnostics: dict[str, Any]) -> Iterator[Advice]:
    if not diagnostics.get("curve"):
        return
    values = {"more": diagnostics["more"], "points": f"{diagnostics['gain'] * 100:.1f}"}
    if diagnostics["gain"] >= 0.002:
        text = _("%(more)s more tags should add about %(points)s points of accuracy.")
        yield Advice(text % values, _("Open the desk"), _link("desk", field))
    else:
        text = _("%(more)s more tags would add under 0.2 points. Fixing wrong tags may do more.")
        yield Advice(text % values, _("Check the suspects"), _link("desk", field, queue="suspects"))
