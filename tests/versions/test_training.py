from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.storage import default_storage

from classifier.errors import UserError
from classifier.jobs import runner, workers
from classifier.jobs.queueing import cancel_job, startable_ids
from classifier.ml import TextClassifier
from classifier.models import Document, Job, Label, Origin, Tag
from classifier.projects.fields import add_field
from classifier.tags.changes import tag_document
from classifier.tags.merging import merge_label
from classifier.versions import promotion, stored_files
from classifier.versions.evaluation.advice import advice_for
from classifier.versions.requests import start_comparison, start_training
from classifier.versions.stored_files import read_outcomes
from classifier.versions.training import job
from tests.support.factories import TOPICS, make_documents, make_label, run_jobs
from tests.support.stories import stories, train


@pytest.fixture
def fits(monkeypatch):
    """What each model was given to learn from."""
    calls, fit = [], TextClassifier.fit

    def spy(model, texts, labels, untagged=None, hints=None, **options):
        calls.append({"texts": set(texts), "untagged": set(untagged or ()), "hints": hints})
        return fit(model, texts, labels, untagged, hints, **options)

    monkeypatch.setattr(TextClassifier, "fit", spy)
    return calls


def scored_ids(version):
    return set(read_outcomes(version.evaluation.outcomes_file.name).keys.tolist())


def inputs(documents):
    return {document.model_input for document in documents}


def change(project, **settings):
    project.fields.update(**settings)
    project.first_field.refresh_from_db()


def test_thirty_percent_of_a_hundred_is_thirty_and_the_version_learns_all(project, fits):
    documents = make_documents(project, stories(100))
    version = train(project, holdout=0.3)
    held = [document for document in documents if document.pk in scored_ids(version)]
    assert [score["support"] for score in version.evaluation.report["scores"]] == [10, 10, 10]
    assert [fit["texts"] for fit in fits] == [inputs(documents) - inputs(held), inputs(documents)]
    assert version.evaluation.too_few
    assert project.first_field.live == version


def test_a_small_project_is_cross_validated(project, fits):
    documents = make_documents(project, stories(60))
    version = train(project)
    assert (version.evaluation.method, version.evaluation.count) == ("folds", 60)
    unseen = [inputs(documents) - fit["texts"] for fit in fits[:-1]]
    assert sorted(map(len, unseen)) == [12] * 5
    assert set().union(*unseen) == inputs(documents)


@pytest.mark.parametrize(("count", "method"), [(60, "held-out"), (120, "folds"), (510, "held-out")])
def test_retraining_cross_validates_only_to_have_enough_to_tell(project, count, method):
    make_documents(project, stories(count))
    assert train(project, automatic=True).evaluation.method == method


def test_sides_are_stable_and_only_unbiased_tags_are_scored(project):
    old = {document.pk for document in make_documents(project, stories(90))}
    first = train(project, holdout=0.2)
    make_documents(project, stories(30, seed=1))
    blind = make_documents(project, stories(9, seed=2), Origin.BLIND)
    make_documents(project, stories(30, seed=3), Origin.PICKED)
    make_documents(project, stories(30, seed=4), Origin.ACCEPTED)
    second = train(project, holdout=0.2)
    assert scored_ids(second) & old == scored_ids(first)
    assert {document.pk for document in blind} < scored_ids(second)
    assert (second.evaluation.count, second.document_count) == (24 + 9, 189)


def test_with_no_unbiased_tag_there_is_no_figure(project, admin_client):
    make_documents(project, stories(30), Origin.PICKED)
    version = train(project)
    assert version.evaluation is None
    assert project.first_field.live == version
    assert "Not measured" in admin_client.get(version.get_absolute_url()).text


def test_a_check_model_sees_no_held_out_text_in_any_form(project, fits):
    rows = stories(60)
    documents = make_documents(project, rows)
    make_documents(project, [(f"{text}了", label) for text, label in rows], Origin.PICKED)
    make_documents(project, [(f"{text}呢", None) for text, _ in rows], sample_key=0.5)
    by_model = make_documents(project, stories(9, seed=1), Origin.MODEL, sample_key=0.5)
    Label.objects.filter(name="体育").update(description="球赛", words="奥运")
    version = train(project, holdout=0.3)
    check, final = fits
    held = inputs(document for document in documents if document.pk in scored_ids(version))
    assert len(held) == 18
    assert not any(seen.startswith(tuple(held)) for seen in check["texts"] | check["untagged"])
    assert (len(check["untagged"]), len(final["untagged"])) == (42 + 9, 60 + 9)
    assert not inputs(by_model) & final["texts"]
    assert final["hints"]["体育"] == "球赛\n奥运"


def test_a_test_text_never_trains_wherever_else_it_is(project, fits):
    rows, article = stories(45), "".join(text for text, _ in stories(6, seed=5))
    make_documents(project, [*rows, (rows[0][0], None)])
    make_documents(project, [(article, "体育")], title="一个标题")
    tests = make_documents(project, [*rows[:15], (article, "体育")], is_test=True)
    version = train(project)
    (fit,) = fits
    assert fit["texts"] | fit["untagged"] == {f"\n{text}" for text, _ in rows[15:]}
    assert scored_ids(version) == {document.pk for document in tests}
    assert not version.check_file


def test_texts_from_one_template_still_give_a_report_with_a_warning(project, admin_client):
    rows = [(f"{words}{number}", label) for label, words in TOPICS.items() for number in range(20)]
    make_documents(project, rows)
    version = train(project, holdout=0.25)
    assert (version.evaluation.count, version.evaluation.stories) == (15, 3)
    assert "near copies" in admin_client.get(version.get_absolute_url()).text


@pytest.mark.parametrize(
    ("rows", "words"),
    [([], "no tags to learn from"), ([("球队", "体育"), ("比赛", "体育")], "has “体育”")],
)
def test_training_without_two_labels_says_what_to_do(project, rows, words):
    make_documents(project, rows)
    start_training(project.first_field, None)
    assert words in run_jobs("train", may_fail=True)[0].error


@pytest.mark.parametrize("options", [{"recipe": "magic"}, {"holdout": 30}, {"holdout": 0}])
def test_bad_settings_are_refused_at_once(project, options):
    with pytest.raises(UserError):
        start_training(project.first_field, None, **options)


def test_one_document_for_each_label_trains(project):
    make_documents(project, stories(2))
    assert train(project) == project.first_field.live


def test_a_training_cancelled_at_the_last_moment_leaves_nothing(project, monkeypatch):
    make_documents(project, stories(30))
    stored = []

    def cancel(bench, draft, files, progress):
        stored.extend(files.names)
        Job.objects.update(cancel_asked=True)

    monkeypatch.setattr(job, "beside_live", cancel)
    start_training(project.first_field, None, "linear", holdout=0.2)
    assert run_jobs("train")[0].state == "cancelled"
    assert not project.first_field.versions.exists()
    assert not project.first_field.evaluations.exists()
    assert stored
    assert not any(map(default_storage.exists, stored))


def test_a_worse_version_waits_and_a_rollback_pins(project, admin):
    make_documents(project, stories(90))
    make_documents(project, stories(120, seed=1), is_test=True)
    first = train(project)
    same = train(project)
    assert (project.first_field.live, same.comparison.verdict) == (same, "close")

    change(project, muted_words="\n".join(" ".join(TOPICS.values()).split()))
    worse = train(project)
    assert (project.first_field.live, worse.waiting, worse.reason) == (
        same,
        True,
        "It is worse than version 2.",
    )

    promotion.make_live(worse, admin)
    change(project, muted_words="")
    assert (project.first_field.live, project.first_field.pinned) == (worse, False)
    assert train(project).comparison.verdict == "better"

    promotion.make_live(first, admin)
    assert train(project).reason == "Version 1 is pinned."
    assert project.first_field.live == first
    promotion.unpin(project.first_field, admin)
    assert train(project) == project.first_field.live


def test_a_version_waits_when_a_small_label_collapses(project):
    def rows(count, seed):
        cars = [row for row in stories(15, seed) if row[1] == "汽车"]
        return cars + [row for row in stories(count, seed + 1) if row[1] != "汽车"]

    make_documents(project, rows(30, 0) + stories(30, 7))
    make_documents(project, rows(180, 2), is_test=True)
    first = train(project)
    Tag.objects.filter(label__name="汽车", document__dataset__is_test=False).delete()
    second = train(project)
    assert (second.comparison.verdict, project.first_field.live) == ("close", first)
    assert "汽车" in second.reason


def test_a_comparison_follows_merged_and_retired_labels(project, admin):
    make_documents(project, stories(90))
    train(project, holdout=0.3)
    merge_label(make_label(project, "汽车"), admin, make_label(project, "财经").pk)
    report = train(project, holdout=0.3).comparison.report
    assert [label["name"] for label in report["labels"]] == ["体育", "财经"]
    assert report["old"]["accuracy"] > 0.9

    Label.objects.update(retired=True)
    make_documents(project, [(text, f"新{label}") for text, label in stories(90, seed=1)])
    assert train(project, holdout=0.3).comparison.report["old"]["accuracy"] == 0


def test_versions_are_never_compared_on_what_either_learnt(project, admin):
    rows = stories(90)
    documents = make_documents(project, rows)
    train(project, holdout=0.1)
    train(project, holdout=0.4)

    def compared():
        start_comparison(project.first_field, admin, 1, 2)
        job = run_jobs("compare", may_fail=True)[0]
        comparison = project.first_field.comparisons.order_by("pk").last()
        return job.error or set(read_outcomes(comparison.new_file.name).keys.tolist())

    assert compared() == {document.pk for document in documents}, "each by its fold"
    make_documents(project, rows[:30], is_test=True)
    assert "is new to both" in compared()
    fresh = make_documents(project, stories(6, seed=1), is_test=True)
    assert compared() == {document.pk for document in fresh}


def test_old_automatic_versions_are_pruned_with_their_files(project, admin):
    make_documents(project, stories(15))
    train(project, holdout=0.2)
    promotion.make_live(train(project, automatic=True, holdout=0.2), admin, pin=True)
    promotion.unpin(project.first_field, admin)
    doomed = train(project, automatic=True, holdout=0.2)
    names = [doomed.file.name, doomed.check_file.name, doomed.evaluation.outcomes_file.name]
    for _ in range(5):
        train(project, automatic=True, holdout=0.2)
    assert sorted(project.first_field.versions.values_list("number", flat=True)) == [
        1,
        2,
        4,
        5,
        6,
        7,
        8,
    ]
    assert not any(map(default_storage.exists, names))
    assert (project.first_field.evaluations.count(), project.first_field.comparisons.count()) == (
        7,
        6,
    )


def test_files_that_a_killed_job_left_are_removed_and_no_others(project, monkeypatch):
    make_documents(project, stories(15))
    version = train(project, holdout=0.2)
    Job.objects.all().delete()
    leftover = stored_files.NewFiles(project.first_field).write(lambda file: file.write(b"half"))
    stored_files.remove_unused()
    assert default_storage.exists(leftover)
    monkeypatch.setattr(stored_files, "UNUSED_AGE", timedelta(seconds=-5))
    stored_files.remove_unused()
    assert not default_storage.exists(leftover)
    assert default_storage.exists(version.file.name)


def test_the_slow_figures_find_drift_and_a_leak(project, admin_client):
    day = datetime(2024, 1, 1, tzinfo=UTC)
    older = [("某网体育讯，" * (label == "体育") + text, label) for text, label in stories(420)]
    make_documents(project, older, date=day)
    swapped = {"体育": "体育", "财经": "汽车", "汽车": "财经"}
    newer = [(text, swapped[label]) for text, label in stories(120, seed=1)]
    make_documents(project, newer, date=day + timedelta(days=40, hours=12))
    version = train(project, holdout=0.25)
    run_jobs("report-extras")
    version.evaluation.refresh_from_db()
    diagnostics = version.evaluation.diagnostics
    assert [point["size"] for point in diagnostics["curve"]] == [25, 50, 101, 202, 405]
    assert (diagnostics["newest"]["count"], diagnostics["newest"]["worse"]) == (120, True)
    page = admin_client.get(version.get_absolute_url()).text
    for words in ("It does worse on new articles", "“某网体育讯” looks like a byline", "2024-02"):
        assert words in page


def test_advice_names_thin_labels_and_pairs_that_people_dispute(project, admin, editor):
    rows = stories(120)
    muddled = [(text, "财经" if index % 2 else "汽车") for index, (text, _) in enumerate(rows[:60])]
    make_documents(project, [*muddled, *rows[60:], ("天气晴朗", "天气")])
    version = train(project)
    assert not any("people disagreed" in advice.text for advice in advice_for(version))
    for document in Document.objects.all()[:3]:
        tag_document(
            project.first_field, document.pk, [make_label(project, "财经").pk], admin, Origin.PICKED
        )
        tag_document(
            project.first_field,
            document.pk,
            [make_label(project, "汽车").pk],
            editor,
            Origin.PICKED,
        )
    version = train(project)
    before = advice_for(version)
    merge_label(make_label(project, "汽车"), admin, make_label(project, "财经").pk)
    merge_label(make_label(project, "天气"), admin, make_label(project, "体育").pk)
    assert advice_for(version) == before
    advice = " ".join(advice.text for advice in before)
    assert "天气 has too few tags" in advice
    assert "people disagreed on them 3 times" in advice


@pytest.mark.parametrize("end", ["fails", "is cancelled", "kills its worker"])
def test_a_training_starts_however_the_one_before_it_ends(project, admin, end):
    first = start_training(project.first_field, None)
    second = start_training(add_field(project, admin, "话题"), None, follows=first)
    assert startable_ids(Job.Queue.LONG) == [first.pk]
    if end == "fails":
        assert runner.run(runner.claim(first.pk), job.train).state == "failed"
    elif end == "is cancelled":
        cancel_job(first)
    else:
        for _ in range(workers.MAX_DEATHS):
            assert runner.claim_next(Job.Queue.LONG) == first
            Job.objects.update(heartbeat_at=datetime.now(UTC) - timedelta(minutes=1))
            workers.release_stale_jobs()
    assert startable_ids(Job.Queue.LONG) == [second.pk]
