"""Training one version of a keywords field. It needs no tags."""

import numpy as np

from classifier.errors import gettext_noop
from classifier.jobs.runner import Progress
from classifier.ml.arrays import Array
from classifier.ml.keywords.model import RECIPE, KeywordModel
from classifier.models import Evaluation, Method, Origin, Version
from classifier.predictions.out_of_fold import Learnt, Unseen
from classifier.versions.comparison import Bench
from classifier.versions.keywords.scoring import keyword_evaluation, score_documents
from classifier.versions.keywords.vocabulary import Vocabulary
from classifier.versions.stored_files import NewFiles
from classifier.versions.training.drafts import Draft, store_learnt


def draft_keywords(bench: Bench, seed: int, files: NewFiles, progress: Progress) -> Draft:
    project_data, split = bench.project_data, bench.split
    field, tagged = project_data.field, project_data.tagged
    vocabulary = Vocabulary.read(field)
    tags = vocabulary.tags_of(tagged.ids.tolist())

    def fit(rows: Array, untagged: Array, progress: Progress) -> KeywordModel:
        return KeywordModel.fit(
            tagged.texts[rows],
            vocabulary.names([tags[row] for row in np.flatnonzero(rows)]),
            untagged=untagged,
            terms=vocabulary.terms.values(),
            groups=project_data.groups[rows],
            seed=seed,
            progress=progress,
        )

    version = Version(field=field, recipe=RECIPE, document_count=len(tagged))
    everything, untagged = np.ones(len(tagged), bool), project_data.untagged.texts
    held, evaluation = split.held if split else ~everything, None
    if split and (held & tagged.unbiased).any():
        step = progress.part(0, 0.45, gettext_noop("Checking on held-out documents"))
        check = fit(~held, untagged[project_data.untagged_apart_from(held)], step.part(0, 0.9))
        version.holdout, version.check_file = split.share, files.write(check.save)
        evaluation = keyword_report(bench, check, bench.fair_rows(), files, step.part(0.9, 1))

    model = fit(
        everything, untagged, progress.part(0.45, 0.85, gettext_noop("Learning from all tags"))
    )
    version.file = files.write(model.save)
    version.settings = {"seed": seed, "uploads": project_data.upload_ids, "untagged": len(untagged)}
    if not split and (rows := bench.fair_rows()).any():
        step = progress.part(0.85, 0.9, gettext_noop("Scoring on the test datasets"))
        evaluation = keyword_report(bench, model, rows, files, step)
    # The version would repeat a document's own keywords, so it stores no answer for those.
    nothing = np.zeros(len(tagged) + 1, np.int64)
    unseen = Unseen(nothing[:0], nothing, np.zeros(len(tagged)), ~everything)
    version.training_set_file = store_learnt(
        Learnt(tagged.ids, tagged.digests, held), files, unseen
    )
    vocabulary.take_notes(tagged.texts.tolist(), tags)
    return Draft(version, evaluation, None)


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
