import os

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from classifier.errors import UserError
from classifier.models import Comparison, Dataset, Origin, Tag
from classifier.versions import promotion
from classifier.versions.promotion import change_settings
from classifier.versions.pruning import delete_version, keep_version
from classifier.versions.training import job
from tests.support.factories import TOPICS, make_documents, make_label, run_jobs
from tests.support.stories import stories, train

EVERY_WORD = "\n".join(" ".join(TOPICS.values()).split())


@pytest.fixture
def trained(project, admin):
    """Trains on a small project, and gives the version as it stands now."""
    change_settings(project.first_field, admin, recipe="linear", holdout=0.25)
    make_documents(project, stories(24))
    return lambda **options: train(project, **options)


def reason(version):
    version.refresh_from_db()
    return version.reason


def test_a_worse_version_waits_at_any_size(project, admin, trained):
    first = trained()
    change_settings(project.first_field, admin, muted_words=EVERY_WORD)
    second = trained()
    assert (project.first_field.live, second.reason) == (first, "It is worse than version 1.")


def test_a_halved_accuracy_is_enough_where_no_test_can_tell(project, admin, trained):
    make_documents(project, stories(6, seed=1), is_test=True)
    first = trained()
    change_settings(project.first_field, admin, muted_words=EVERY_WORD)
    second = trained()
    assert (second.comparison.verdict, project.first_field.live) == ("too-few", first)
    assert "half as often" in second.reason


def test_desk_tags_give_a_verdict_but_not_on_those_that_a_side_picked(project, admin):
    make_documents(project, stories(30), Origin.PICKED)
    train(project)
    for document in make_documents(project, stories(6, seed=1), Origin.PICKED):
        document.taggings.update(tagged_at=document.created_at)
    change_settings(project.first_field, admin, muted_words=EVERY_WORD)
    comparison = train(project).comparison
    assert (comparison.verdict, comparison.report["new"]["count"]) == ("worse", 30)


def test_another_recipe_must_be_better(project, trained):
    first = trained()
    classroom = trained(recipe="bayes-nltk", top_words=10_000)
    assert (project.first_field.live, classroom.waiting) == (first, True)
    assert "recipe is not the project's" in trained(recipe="auto").reason


def test_versions_cannot_slide_down_together(project, admin):
    """Each step loses four test documents, which alone is no clear loss."""
    tested = [row for row in stories(12, seed=1) if row[1] != "体育"]
    make_documents(project, tested + stories(60, seed=2)[::3], is_test=True)
    make_documents(project, stories(90))
    versions = [train(project)]
    for name in ("财经", "汽车"):
        Tag.objects.filter(label__name=name, document__dataset__is_test=False).update(
            label=make_label(project, f"错{name}")
        )
        versions.append(train(project))
    assert [version.comparison.report["broken"] for version in versions[1:]] == [4, 4]
    assert (project.first_field.live, versions[2].reason) == (
        versions[1],
        "It is worse than version 1.",
    )


def test_what_an_undone_upload_taught_does_not_go_live(project, trained, monkeypatch):
    first = trained()
    upload = make_documents(project, stories(9, seed=1))[0].dataset
    compare = job.beside_live

    def undo_meanwhile(*arguments):
        Dataset.objects.filter(pk=upload.pk).update(state=Dataset.State.UNDONE)
        return compare(*arguments)

    monkeypatch.setattr(job, "beside_live", undo_meanwhile)
    second = trained()
    assert (project.first_field.live, second.waiting, "undone" in second.reason) == (
        first,
        False,
        True,
    )
    assert trained() == project.first_field.live


def test_a_live_version_that_learnt_an_undone_upload_gives_way(project, admin, trained):
    upload = make_documents(project, stories(9, seed=1))[0].dataset
    trained()
    Dataset.objects.filter(pk=upload.pk).update(state=Dataset.State.UNDONE)
    change_settings(project.first_field, admin, muted_words=EVERY_WORD)
    second = trained()
    assert (second.comparison.verdict, project.first_field.live) == ("worse", second)


def test_an_admins_choice_outlasts_retraining_until_it_is_lifted(project, admin, trained):
    trained()
    chosen = trained(recipe="bayes-nltk")
    promotion.make_live(chosen, admin)
    older, newer = trained(automatic=True), trained(automatic=True)
    assert (project.first_field.live, newer.reason) == (chosen, "An admin chose version 2.")
    assert reason(older) == "A newer version took its place."
    promotion.unpin(project.first_field, admin)
    project.first_field.refresh_from_db()
    assert project.first_field.live == newer


def test_a_waiting_reason_follows_the_pin_and_the_settings(project, admin, trained):
    promotion.make_live(trained(), admin, pin=True)
    change_settings(project.first_field, admin, requires_approval=True)
    second = trained()
    assert second.reason == "Version 1 is pinned."
    promotion.unpin(project.first_field, admin)
    assert reason(second) == "This project needs an admin to approve each version."
    change_settings(project.first_field, admin, requires_approval=False)
    project.first_field.refresh_from_db()
    assert (project.first_field.live, reason(second)) == (
        second,
        "It is not clearly worse than version 1.",
    )


@pytest.mark.parametrize("column", ["training_set_file", "check_file", "file"])
def test_a_lost_or_cut_file_of_the_live_version_blocks_no_training(project, trained, column):
    stored = getattr(trained(), column)
    os.truncate(stored.path, stored.size // 2)
    second = trained()
    assert (project.first_field.live, second.evaluation.count) == (second, 6)
    default_storage.delete(getattr(second, column).name)
    run_jobs("score", may_fail=column == "file")
    assert trained() == project.first_field.live


def test_versions_of_uploads_are_pruned_to_their_reports(project, admin, admin_client, trained):
    keep_version(trained(after_upload=True), admin, True)
    pruned = trained(after_upload=True)
    names = pruned.file.name, pruned.check_file.name, pruned.training_set_file.name
    trained(after_upload=True), trained(after_upload=True)
    assert sorted(project.first_field.versions.usable().values_list("number", flat=True)) == [
        1,
        3,
        4,
    ]
    assert not any(map(default_storage.exists, names))
    assert admin_client.get(pruned.get_absolute_url()).status_code == 200
    csv = admin_client.get(reverse("version-predictions", args=[project.slug, 2])).getvalue()
    assert len(csv.splitlines()) == 1 + 6
    with pytest.raises(UserError, match="only its report is left"):
        promotion.make_live(pruned, admin)


def test_a_deleted_version_leaves_nothing_and_its_number_is_not_used_again(project, admin, trained):
    first, second = trained(), trained(recipe="auto")
    with pytest.raises(UserError, match="is live"):
        delete_version(first, admin)
    names = second.file.name, second.evaluation.outcomes_file.name, second.comparison.new_file.name
    delete_version(second, admin)
    assert not any(map(default_storage.exists, names))
    assert (project.first_field.evaluations.count(), Comparison.objects.count()) == (1, 0)
    assert trained().number == 3
