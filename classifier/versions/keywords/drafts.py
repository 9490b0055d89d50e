"""Training one version of a keywords field. It needs no tags."""

import numpy as np

from classifier.errors import gettext_noop
from classifier.jobs.runner import Progress
from classifier.ml.arrays import Array
from classifier.ml.keywords.model import RECIPE, KeywordModel
from classifier.models import Evaluation, Method, Origin, Version
from classifier.predictions.out_of_fold import Learnt
from classifier.versions.comparison import Bench
from classifier.versions.keywords.cross_check import cross_check
from classifier.versions.keywords.scoring import keyword_evaluation, score_documents
from classifier.versions.keywords.vocabulary import Vocabulary, word_lists
from classifier.versions.stored_files import NewFiles
from classifier.versions.training.cross_validation import CrossCheck
from classifier.versions.training.drafts import Draft, store_learnt
from classifier.versions.training.project_data import ProjectData


class KeywordLearner:
    """Fits models on a field's documents."""

    def __init__(self, project_data: ProjectData, seed: int = 0) -> None:
        self.project_data, self.seed = project_data, seed
        self.vocabulary = Vocabulary.read(project_data.field)
        self.tags = self.vocabulary.tags_of(project_data.tagged.ids.tolist())

    def fit(
        self, rows: Array, untagged: Array, progress: Progress, out_of_fold: bool = False
    ) -> KeywordModel:
        return KeywordModel.fit(
            self.project_data.tagged.texts[rows],
            self.vocabulary.names([self.tags[row] for row in np.flatnonzero(rows)]),
            untagged=untagged,
            terms=self.vocabulary.terms.values(),
            lists=word_lists(self.project_data.field),
            groups=self.project_data.groups[rows],
            seed=self.seed,
            out_of_fold=out_of_fold,
            progress=progress,
        )

    def fit_all(self, progress: Progress) -> tuple[KeywordModel, CrossCheck]:
        data = self.project_data
        everything = np.ones(len(data.tagged), bool)
        model = self.fit(everything, data.untagged.texts, progress, out_of_fold=True)
        found = model.unseen or [[] for _ in everything]
        return model, cross_check(data.field, data.tagged, self.tags, found)


def draft_keywords(bench: Bench, seed: int, files: NewFiles, progress: Progress) -> Draft:
    project_data, split = bench.project_data, bench.split
    field, tagged = project_data.field, project_data.tagged
    learner = KeywordLearner(project_data, seed)
    version = Version(field=field, recipe=RECIPE, document_count=len(tagged))
    untagged = project_data.untagged.texts
    held, evaluation = split.held if split else np.zeros(len(tagged), bool), None
    if split and (held & tagged.unbiased).any():
        step = progress.part(0, 0.3, gettext_noop("Checking on held-out documents"))
        apart = untagged[project_data.untagged_apart_from(held)]
        check = learner.fit(~held, apart, step.part(0, 0.9))
        version.holdout, version.check_file = split.share, files.write(check.save)
        evaluation = keyword_report(bench, check, bench.fair_rows(), files, step.part(0.9, 1))

    step = progress.part(0.3, 0.95, gettext_noop("Learning from all tags"))
    model, found = learner.fit_all(step)
    version.file = files.write(model.save)
    version.settings = {"seed": seed, "uploads": project_data.upload_ids, "untagged": len(untagged)}
    if not split and (rows := bench.fair_rows()).any():
        step = progress.part(0.95, 1, gettext_noop("Scoring on the test datasets"))
        evaluation = keyword_report(bench, model, rows, files, step)
    learnt = Learnt(tagged.ids, tagged.digests, held)
    version.training_set_file = store_learnt(learnt, files, found.unseen)
    learner.vocabulary.take_notes(tagged.texts.tolist(), learner.tags)
    return Draft(version, evaluation, found)


def keyword_report(
    bench: Bench, model: KeywordModel, rows: Array, files: NewFiles, progress: Progress
) -> Evaluation:
    examples, split = bench.examples[rows], bench.split
    scored = score_documents(files.field, [model], examples, progress)
    stories = len(np.unique(bench.groups[rows]))
    if not split:
        return keyword_evaluation(files, Method.TEST, scored, stories, left_out=int((~rows).sum()))
    return keyword_evaluation(
        files,
        Method.HELD_OUT,
        scored,
        stories,
        share=split.share,
        check_learnt=int((~split.held).sum()),
        blind=int(examples.of_origin(Origin.BLIND).sum()),
        biased=int((~bench.examples.unbiased).sum()),
        parts_reprints=split.parts_reprints,
    )
