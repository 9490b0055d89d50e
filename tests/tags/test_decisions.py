"""Random work by two people, against a plain dictionary of what each document should show."""

import random
from dataclasses import dataclass, field

import pytest

from classifier.datasets.conflicts import open_conflicts, settle_conflict
from classifier.datasets.undoing import start_undo
from classifier.errors import UserError
from classifier.models import Document, Job, Label, Origin
from classifier.tags import undoing
from classifier.tags.bulk_changes import Action, Selection, change_selection
from classifier.tags.changes import retag_document, tag_document
from classifier.tags.merging import merge_label
from tests.support.factories import make_documents, make_label, run_jobs
from tests.support.uploads import imported

TEXTS = [f"The story with the number {number}" for number in range(7)]
NAMES = ["arts", "cars", "law", "money", "sport"]
NONE_OF_THESE = "-"


@dataclass
class Story:
    """It shows the newest decision that stands, or else the label of its oldest upload."""

    uploads: dict = field(default_factory=dict)
    decisions: list = field(default_factory=list)
    # A decision has outlived all its uploads. Later ones find it tagged, and give it nothing.
    kept: bool = False

    @property
    def label(self):
        return self.decisions[-1][1] if self.decisions else next(iter(self.uploads.values()), "")


class Newsroom:
    def __init__(self, project, people, seed):
        self.project, self.people, self.rng = project, people, random.Random(seed)
        self.stories, self.uploads, self.events = {}, [], []
        self.labels = {name: make_label(project, name) for name in NAMES}

    def upload(self):
        # Over a person's untagging, an upload gives tags. `test_undoing_uploads` has that case.
        texts = [t for t in TEXTS if t not in self.stories or self.stories[t].label]
        rows = [(text, self.name()) for text in texts if self.rng.random() < 0.6]
        if rows:
            self.uploads.append(imported(self.project, rows, header=True, text="A", label="B"))
        for text, name in rows:
            if not self.stories.setdefault(text, Story()).kept:
                self.stories[text].uploads[self.uploads[-1].pk] = name

    def undo_upload(self):
        if not self.uploads:
            return
        dataset = self.uploads.pop(self.rng.randrange(len(self.uploads)))
        start_undo(dataset, self.person())
        run_jobs("undo-upload", "tidy-uploads")
        for text, story in list(self.stories.items()):
            if story.uploads.pop(dataset.pk, None) and not story.uploads:
                story.kept = True
                if not story.label:
                    del self.stories[text]

    def tag(self):
        for document in self.some(1):
            name = self.rng.choice([self.name(), self.name(), "", NONE_OF_THESE])
            ids = [self.labels[name].pk] if name in self.labels else []
            asked = self.project.first_field, document.pk, ids, self.person(), Origin.PICKED
            event = tag_document(*asked, none_of_these=name == NONE_OF_THESE)
            self.decided(event, [document], name)

    def save_unchanged(self):
        for document in self.some(1):
            if label := self.labels.get(self.stories[document.text].label):
                asked = document.pk, [label.pk], self.person(), document.revision
                self.decided(
                    retag_document(self.project.first_field, *asked), [document], label.name
                )

    def keep_in_conflict(self):
        if conflict := open_conflicts(self.project.first_field).order_by("pk").first():
            document = conflict.document
            settle_conflict(self.project.first_field, self.person(), document.pk, None)
            event = self.project.events.latest("pk")
            self.decided(event, [document], self.stories[document.text].label)

    def bulk(self):
        name, documents = self.rng.choice([self.name(), self.name(), ""]), self.some(5)
        if changed := [one for one in documents if self.stories[one.text].label != name]:
            selection = Selection(ids=tuple(one.pk for one in documents))
            action = (Action.TAG, self.labels[name].pk) if name else (Action.UNTAG,)
            event = change_selection(self.project.first_field, self.person(), selection, *action)
            self.decided(event, changed, name)

    def merge(self):
        if len(self.labels) > 3:
            old, new = self.rng.sample(sorted(self.labels), 2)
            merge_label(self.labels.pop(old), self.person(), self.labels[new].pk)
            for story in self.stories.values():
                story.uploads = {k: new if v == old else v for k, v in story.uploads.items()}
                story.decisions = [(k, new if v == old else v) for k, v in story.decisions]

    def undo(self):
        if not self.events:
            return
        event = self.rng.choice(self.events[-4:])
        touched = [s for s in self.stories.values() if event in dict(s.decisions)]
        on_top = [story for story in touched if story.decisions[-1][0] == event]
        if not on_top:
            with pytest.raises(UserError):
                undoing.undo(event, self.person())
            return
        done = undoing.undo(event, self.person())
        if isinstance(done, Job):
            (job,) = run_jobs("undo")
            job.refresh_from_db()
            done = job.result["restored"], job.result["left"]
        assert done == (len(on_top), len(touched) - len(on_top))
        for story in on_top:
            story.decisions.pop()
        event.refresh_from_db()
        assert event.undone == (on_top == touched)
        if event.undone:
            self.events.remove(event)

    def decided(self, event, documents, name):
        self.events.append(event)
        for document in documents:
            self.stories[document.text].decisions.append((event, name))

    def name(self):
        return self.rng.choice(sorted(self.labels))

    def person(self):
        return self.rng.choice(self.people)

    def some(self, most):
        documents = list(Document.objects.visible(self.project).order_by("text"))
        return self.rng.sample(documents, min(most, len(documents)))

    def shown(self):
        rows = Document.objects.of(self.project.first_field).values_list(
            "text", "origin", "tags__label__name"
        )
        return {text: name or (origin and NONE_OF_THESE) for text, origin, name in rows}


STEPS = {"upload": 2, "undo_upload": 2, "tag": 3, "save_unchanged": 1, "keep_in_conflict": 1}
STEPS |= {"bulk": 3, "merge": 0.5, "undo": 8}


@pytest.mark.parametrize("seed", range(3))
def test_random_work_leaves_what_a_dictionary_says(project, admin, editor, monkeypatch, seed):
    # So that an undo of more than three documents is a job.
    monkeypatch.setattr(undoing, "BATCH_SIZE", 3)
    monkeypatch.setattr(undoing, "give_way", lambda: None)
    newsroom = Newsroom(project, [admin, editor], seed)
    steps = ["upload", *newsroom.rng.choices(list(STEPS), list(STEPS.values()), k=80)]
    for number, step in enumerate(steps):
        getattr(newsroom, step)()
        expected = {text: story.label for text, story in newsroom.stories.items()}
        assert newsroom.shown() == expected, steps[: number + 1]
    assert Label.objects.active(project.first_field).count() == len(newsroom.labels)


def test_an_undo_waits_for_the_one_before_it(project, admin, monkeypatch):
    monkeypatch.setattr(undoing, "BATCH_SIZE", 3)
    documents = make_documents(project, [(text, "arts") for text in TEXTS])
    selection = Selection(ids=tuple(document.pk for document in documents))
    events = [
        change_selection(
            project.first_field, admin, selection, Action.TAG, make_label(project, name).pk
        )
        for name in ("cars", "law")
    ]
    for event in reversed(events):
        undoing.undo(event, admin)
    run_jobs()
    assert set(project.documents.values_list("tags__label__name", flat=True)) == {"arts"}
