"""Two versions on the same documents, none of which either learnt from."""

import logging
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.jobs.runner import Progress
from classifier.ml import TextClassifier
from classifier.ml.arrays import Array
from classifier.ml.evaluation import metrics, report, sign_test
from classifier.ml.evaluation.outcomes import Outcomes, table_of
from classifier.models import Comparison, Document, Job, Method, Version
from classifier.models.evaluations import ENOUGH_TO_TELL
from classifier.predictions.answers import get_version
from classifier.predictions.out_of_fold import learnt_by, unseen_answers
from classifier.projects.label_lookup import merge_targets
from classifier.versions.evaluation.new_reports import named
from classifier.versions.stored_files import NewFiles, new_files
from classifier.versions.training.examples import Examples
from classifier.versions.training.fitting import Fitted, outcomes_on
from classifier.versions.training.project_data import ProjectData, Split, among, read_project_data

log = logging.getLogger(__name__)
Verdict = Comparison.Verdict


@dataclass(frozen=True)
class Bench:
    """What versions are compared on: the test datasets, or else the split's held-out share."""

    project_data: ProjectData
    split: Split | None

    @property
    def examples(self) -> Examples:
        return self.project_data.tagged if self.split else self.project_data.tests

    @property
    def groups(self) -> Array:
        return self.project_data.groups if self.split else self.project_data.test_groups

    def fair_rows(self, *versions: Version) -> Array:
        """[len(examples)] bool: unbiased, and unseen by the model that answers for each version."""
        fair = self.examples.unbiased & (self.split.held if self.split else True)
        for version in versions:
            if self.split and version.uploaded:
                return fair & False
            learnt = learnt_by(version)
            rows = ~learnt.held if self._uses_check(version) else slice(None)
            seen = among(self.examples, learnt.ids[rows], learnt.digests[rows])
            fair &= ~self._with_reprints(seen)
        return fair

    def outcomes(self, version: Version, rows: Array, progress: Progress) -> Outcomes | None:
        if self._uses_check(version):
            return self._answers(version.check_file.name, version.check_label_ids, rows, progress)
        return self._answers(version.file.name, version.label_ids, rows, progress)

    def model_file(self, version: Version) -> str:
        """The file that answers for the version here: its own, or its check model's."""
        return (version.check_file if self._uses_check(version) else version.file).name or ""

    def unpicked_rows(self, old: Version, new: Version) -> Array:
        """[len(examples)] bool: unbiased, or at least not picked or suggested by either one."""
        rows = self.examples.unbiased
        # What one recipe found hard is no fair test of it against another.
        if old.recipe != new.recipe:
            return rows
        documents, picked = Document.objects.in_field(self.project_data.field), list[int]()
        for version in (version for version in (old, new) if version.pk):
            since = documents.filter(tagged_at__gt=version.created_at)
            later = version.field.versions.filter(number__gt=version.number).order_by("number")
            if not version.is_live and (successor := later.first()):
                since = since.filter(tagged_at__lte=successor.created_at)
            picked += since.values_list("pk", flat=True)
        return rows | ~np.isin(self.examples.ids, picked)

    def out_of_fold(self, version: Version, rows: Array, progress: Progress) -> Outcomes:
        """Its stored fold's answer for each document that it learnt, and its own for the others.

        A document that it knows in another form, such as a reprint, is left out.
        """
        examples, learnt = self.examples, learnt_by(version)
        stored = unseen_answers(version, 0, int(examples.ids.max()))
        keys = list(zip(examples.ids.tolist(), examples.digests.tolist(), strict=True))
        known = rows & np.array([key in stored for key in keys], bool)
        answers = [stored[keys[row]] for row in np.flatnonzero(known)]
        column = {label.pk: column for column, label in enumerate(self.project_data.labels)}
        today = merge_targets(self.project_data.field)
        said = [[column[today[pk]] for pk in ids if today[pk] in column] for ids, *_ in answers]
        confidence = np.array([answer[1] for answer in answers])
        chosen = table_of(said, len(column))
        folds = Outcomes(examples.ids[known], examples.truth[known], chosen, confidence)
        new = rows & ~self._with_reprints(among(examples, learnt.ids, learnt.digests))
        own = self._answers(version.file.name, version.label_ids, new, progress)
        return folds if own is None else Outcomes.join([folds, own])

    def _answers(
        self, file: str | None, label_ids: list[int], rows: Array, progress: Progress
    ) -> Outcomes | None:
        """None if there is no row, or the model cannot be read."""
        if not rows.any():
            return None
        try:
            with default_storage.open(file or "") as stored:
                model = TextClassifier.load(stored)
        except (FileNotFoundError, UserError) as error:
            log.warning("Cannot read the model %s: %s", file, error)
            return None
        today = merge_targets(self.project_data.field)
        fitted = Fitted(model, [today[pk] for pk in label_ids])
        return outcomes_on(self.examples[rows], self.project_data.labels, fitted, progress)

    def _with_reprints(self, rows: Array) -> Array:
        if not self.split:
            return rows
        groups = self.split.candidates.groups
        return np.isin(groups, groups[rows])

    def _uses_check(self, version: Version) -> bool:
        return bool(self.split and version.check_file)


class Answered(NamedTuple):
    """Two versions' answers for the same documents, of `offered` that could have served."""

    method: Method
    before: Outcomes
    after: Outcomes
    offered: int


def _held_out(bench: Bench, old: Version, new: Version, progress: Progress) -> Answered | None:
    rows = bench.fair_rows(old, new)
    if bench.split and len(np.unique(bench.groups[rows])) < ENOUGH_TO_TELL:
        return None
    before = bench.outcomes(old, rows, progress.part(0, 0.5))
    after = bench.outcomes(new, rows, progress.part(0.5, 1))
    method = Method.HELD_OUT if bench.split else Method.TEST
    offered = int(bench.fair_rows().sum())
    return Answered(method, before, after, offered) if before and after else None


def _out_of_fold(bench: Bench, old: Version, new: Version, progress: Progress) -> Answered | None:
    if not bench.split or old.uploaded or new.uploaded:
        return None
    rows = bench.unpicked_rows(old, new)
    before = bench.out_of_fold(old, rows, progress.part(0, 0.5))
    after = bench.out_of_fold(new, rows, progress.part(0.5, 1))
    shared, in_old, in_new = np.intersect1d(before.keys, after.keys, return_indices=True)
    answered = Answered(Method.FOLDS, before.rows(in_old), after.rows(in_new), int(rows.sum()))
    return answered if len(shared) else None


def compare(
    bench: Bench, old: Version, new: Version, files: NewFiles, progress: Progress
) -> Comparison | None:
    """Not saved yet. None if no document is a fair test of both."""
    if files.field.takes_keywords:
        return _compare_keywords(bench, old, new, files, progress)
    answered = _held_out(bench, old, new, progress) or _out_of_fold(bench, old, new, progress)
    if not answered:
        return None
    method, before, after, offered = answered
    used = np.union1d(before.used_columns(), after.used_columns())
    before, after = before.columns(used), after.columns(used)
    rows = np.searchsorted(bench.examples.ids, after.keys)
    groups = bench.groups[rows]
    stories = len(np.unique(groups))
    scores = [metrics.label_scores(side.truth, side.chosen) for side in (before, after)]
    return Comparison(
        field=files.field,
        old_number=old.number,
        new_number=new.number,
        method=method,
        verdict=verdict(before.right, after.right, groups),
        old_file=files.write(before.save),
        new_file=files.write(after.save),
        report={
            "labels": named(bench.project_data.labels, used),
            "multi_label": files.field.multi_label,
            "stories": stories,
            "left_out": offered - len(rows),
            "picked": int((~bench.examples.unbiased[rows]).sum()),
            "old": report.summary(before, stories),
            "new": report.summary(after, stories),
            "fixed": int((after.right & ~before.right).sum()),
            "broken": int((before.right & ~after.right).sum()),
            "chance": sign_test.sign_test(*sign_test.votes(before.right, after.right, groups)),
            "collapsed": sign_test.collapsed(*scores).tolist(),
        },
    )


def _compare_keywords(
    bench: Bench, old: Version, new: Version, files: NewFiles, progress: Progress
) -> Comparison | None:
    """A document is fixed or broken when the F1 of its keywords rises or falls."""
    from classifier.ml.keywords.scores import summary
    from classifier.versions.keywords.scoring import read_keyword_model, score_documents

    rows, files_used = bench.fair_rows(old, new), map(bench.model_file, (old, new))
    models = [read_keyword_model(name) for name in files_used] if rows.any() else [None]
    if not all(models):
        return None
    scored = score_documents(files.field, [*filter(None, models)], bench.examples[rows], progress)
    (before, after), groups = scored.sides, bench.groups[rows]
    fixed, broken = after.credit > before.credit, after.credit < before.credit
    stories = len(np.unique(groups))
    # Counting documents would condemn a version that gains much on some and loses a little on many.
    gains = metrics.ratio(np.bincount(groups, after.credit - before.credit), np.bincount(groups))
    chance = sign_test.sign_flip_test(gains)
    return Comparison(
        field=files.field,
        old_number=old.number,
        new_number=new.number,
        method=Method.HELD_OUT if bench.split else Method.TEST,
        verdict=_verdict(chance, gains.sum() > 0, stories),
        old_file=files.write(before.save),
        new_file=files.write(after.save),
        report={
            "labels": scored.labels,
            "multi_label": True,
            "stories": stories,
            "left_out": int(bench.fair_rows().sum() - rows.sum()),
            "old": summary(before, stories),
            "new": summary(after, stories),
            "fixed": int(fixed.sum()),
            "broken": int(broken.sum()),
            "chance": chance,
            "collapsed": [],
        },
    )


def verdict(old_right: Array, new_right: Array, groups: Array) -> Verdict:
    wins, losses = sign_test.votes(old_right, new_right, groups)
    return _verdict(sign_test.sign_test(wins, losses), wins > losses, len(np.unique(groups)))


def _verdict(chance: float, is_ahead: bool, stories: int) -> Verdict:
    if chance < sign_test.SIGNIFICANCE:
        return Verdict.BETTER if is_ahead else Verdict.WORSE
    return Verdict.TOO_FEW if stories < ENOUGH_TO_TELL else Verdict.CLOSE


def bench_of(project_data: ProjectData, share: float) -> Bench:
    tested = len(project_data.tests) or not len(project_data.tagged)
    return Bench(project_data, None if tested else project_data.split(share))


def compare_versions(job: Job, progress: Progress) -> dict[str, Any]:
    field = job.field
    old, new = (get_version(field, job.arguments[side]) for side in ("old", "new"))
    project_data = read_project_data(
        field, progress.part(0, 0.5, gettext_noop("Reading the documents"))
    )
    bench = bench_of(project_data, project_data.last_share())
    with new_files(field) as files:
        step = progress.part(0.5, 1, gettext_noop("Scoring both versions"))
        comparison = compare(bench, old, new, files, step)
        if not comparison:
            raise UserError(
                gettext_noop(
                    "No tagged document is new to both version %(old)s and version "
                    "%(new)s. Upload a test dataset to compare them on."
                ),
                old=old.number,
                new=new.number,
            )
        with transaction.atomic():
            comparison.save()
            return progress.finish(
                {"url": comparison.get_absolute_url(), "comparison": comparison.pk}
            )
