"""Two versions on the same documents, none of which either learnt from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.ml import TextClassifier, metrics, paired, report
from classifier.ml.outcomes import Array, Outcomes
from classifier.models import Comparison, Job, Method, Version
from classifier.models.evaluations import ENOUGH_TO_TELL
from classifier.queries.answers import get_version
from classifier.queries.examples import Examples
from classifier.queries.labels import merge_targets
from classifier.queries.report_files import learnt_by
from classifier.services.review.fitting import Fitted, outcomes_on
from classifier.services.review.material import Material, Split, among, read_material
from classifier.services.review.reports import named
from classifier.services.running import Progress
from classifier.services.version_files import NewFiles, new_files

Verdict = Comparison.Verdict


@dataclass(frozen=True)
class Bench:
    """What versions are compared on: the test datasets, or else the split's held-out share."""

    material: Material
    split: Split | None

    @property
    def examples(self) -> Examples:
        return self.material.tagged if self.split else self.material.tests

    @property
    def groups(self) -> Array:
        return self.material.groups if self.split else self.material.test_groups

    def fair_rows(self, *versions: Version) -> Array:
        """[len(examples)] bool: honest, and unseen by each version's stand-in."""
        fair = self.examples.honest & (self.split.held if self.split else True)
        for version in versions:
            if self.split and version.uploaded:
                return fair & False
            learnt = learnt_by(version)
            rows = ~learnt.held if self._uses_check(version) else slice(None)
            seen = among(self.examples, learnt.ids[rows], learnt.digests[rows])
            if self.split:
                groups = self.split.candidates.groups
                seen = np.isin(groups, groups[seen])
            fair &= ~seen
        return fair

    def outcomes(self, version: Version, rows: Array, progress: Progress) -> Outcomes:
        file, label_ids = version.file, version.label_ids
        if self._uses_check(version):
            file, label_ids = version.check_file, version.check_label_ids
        with default_storage.open(file.name or "") as stored:
            model = TextClassifier.load(stored)
        today = merge_targets(self.material.project)
        fitted = Fitted(model, [today[pk] for pk in label_ids])
        return outcomes_on(self.examples[rows], self.material.labels, fitted, progress)

    def _uses_check(self, version: Version) -> bool:
        return bool(self.split and version.check_file)


def compare(
    bench: Bench, old: Version, new: Version, files: NewFiles, progress: Progress
) -> Comparison | None:
    """Not saved yet. None if no document is a fair test of both."""
    rows = bench.fair_rows(old, new)
    if not rows.any():
        return None
    before = bench.outcomes(old, rows, progress.part(0, 0.5))
    after = bench.outcomes(new, rows, progress.part(0.5, 1))
    used = np.union1d(before.used_columns(), after.used_columns())
    before, after = before.columns(used), after.columns(used)
    groups = bench.groups[rows]
    stories = len(np.unique(groups))
    scores = [metrics.label_scores(side.truth, side.chosen) for side in (before, after)]
    return Comparison(
        project=files.project,
        old_number=old.number,
        new_number=new.number,
        method=Method.HELD_OUT if bench.split else Method.TEST,
        verdict=verdict(before.right, after.right, groups),
        old_file=files.write(before.save),
        new_file=files.write(after.save),
        report={
            "labels": named(bench.material.labels, used),
            "multi_label": files.project.multi_label,
            "stories": stories,
            "left_out": int(bench.fair_rows().sum() - rows.sum()),
            "old": report.summary(before, stories),
            "new": report.summary(after, stories),
            "fixed": int((after.right & ~before.right).sum()),
            "broken": int((before.right & ~after.right).sum()),
            "chance": paired.sign_test(*paired.votes(before.right, after.right, groups)),
            "collapsed": paired.collapsed(*scores).tolist(),
        },
    )


def verdict(old_right: Array, new_right: Array, groups: Array) -> Verdict:
    if len(np.unique(groups)) < ENOUGH_TO_TELL:
        return Verdict.TOO_FEW
    wins, losses = paired.votes(old_right, new_right, groups)
    if paired.sign_test(wins, losses) >= paired.SIGNIFICANCE:
        return Verdict.CLOSE
    return Verdict.BETTER if wins > losses else Verdict.WORSE


def bench_of(material: Material, share: float) -> Bench:
    tested = len(material.tests) or not len(material.tagged)
    return Bench(material, None if tested else material.split(share))


def compare_versions(job: Job, progress: Progress) -> dict[str, Any]:
    project = job.project
    old, new = (get_version(project, job.arguments[side]) for side in ("old", "new"))
    material = read_material(project, progress.part(0, 0.5, gettext_noop("Reading the documents")))
    bench = bench_of(material, material.last_share())
    with new_files(project) as files:
        step = progress.part(0.5, 1, gettext_noop("Scoring both versions"))
        comparison = compare(bench, old, new, files, step)
        if not comparison:
            raise UserError(
                gettext_noop(
                    "No honestly tagged document is new to both version %(old)s and version "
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
