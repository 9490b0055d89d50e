"""Small projects to test with. The texts are made up from word lists."""

import random

from django.contrib.auth.models import User

from classifier import storage
from classifier.documents.search import index_documents
from classifier.jobs import runner
from classifier.models import Dataset, Document, Job, Label, Member, Origin, Tag, Tagging
from classifier.models.documents import digest_of, sample_key_of

PASSWORD = "a long test password"
TOPICS = {
    "体育": "球队 比赛 冠军 教练 进球 联赛 球员 决赛 主场 比分 赛季 球迷",
    "财经": "股市 银行 利率 基金 投资 央行 债券 盈利 汇率 上市 贷款 股东",
    "汽车": "车型 发动机 轿车 油耗 驾驶 底盘 变速箱 试驾 轮胎 车身 续航 刹车",
}
COMMON = "今天 记者 表示 目前 已经 我们 今年 消息 认为 继续 可能 北京"


def news(count, seed=0):
    """`count` pairs of a text and its label, which any recipe can learn."""
    rng = random.Random(seed)
    labels = [list(TOPICS)[index % len(TOPICS)] for index in range(count)]
    return [
        ("，".join(rng.sample(TOPICS[label].split(), 5) + rng.sample(COMMON.split(), 4)), label)
        for label in labels
    ]


def make_user(name, project=None, role=None, **fields):
    user = User.objects.create_user(name, password=PASSWORD, **fields)
    if project:
        Member.objects.create(project=project, user=user, role=role)
    return user


def make_label(project, name, field=None):
    defaults = {"name": name}
    return Label.objects.get_or_create(
        field=field or project.first_field, key=name.casefold(), defaults=defaults
    )[0]


def make_documents(project, rows, origin=Origin.IMPORTED, is_test=False, field=None, **columns):
    """A ready dataset from (text, labels) pairs. Labels are a name, a list of names, or None."""
    field = field or project.first_field
    rows = [(text, [names] if isinstance(names, str) else names or []) for text, names in rows]
    every_name = dict.fromkeys(name for _, names in rows for name in names)
    labels = {name: make_label(project, name, field) for name in every_name}
    dataset = Dataset.objects.create(
        project=project, name="news.csv", state="ready", is_test=is_test, added=len(rows)
    )
    own = {n: columns.pop(n) for n in ("sample_key", "tagged_by", "tagged_at") if n in columns}
    documents = Document.objects.bulk_create(
        Document(
            project=project,
            dataset=dataset,
            text=text,
            **{"digest": digest_of(columns.get("title", ""), text)} | columns,
        )
        for text, _ in rows
    )
    index_documents((document.pk, document.title, document.text) for document in documents)
    pairs = list(zip(documents, (names for _, names in rows), strict=True))
    Tagging.objects.bulk_create(
        Tagging(
            document=document,
            field=each,
            origin=origin if names and each == field else "",
            dated_at=document.date or document.created_at,
            **{"sample_key": sample_key_of(document.digest)} | own,
        )
        for each in project.fields.all()
        for document, names in pairs
    )
    Tag.objects.bulk_create(
        Tag(document=document, field=field, label=labels[name])
        for document, names in pairs
        for name in names
    )
    made = Document.objects.in_field(field).filter(dataset=dataset)
    return list(made.order_by("pk"))


def documents_of(project):
    """All of them, visible or not, with the columns of their first field."""
    return Document.objects.in_field(project.first_field).with_answers(project.first_field)


def reread(document, field=None):
    document = Document.objects.get(pk=getattr(document, "pk", document))
    return Document.objects.in_field(field or document.project.first_field).get(pk=document.pk)


def make_version(project, rows=None, recipe="linear"):
    """A live version with a real model and no report."""
    from classifier.ml import TextClassifier

    model = TextClassifier(recipe).fit(*zip(*(rows or news(60)), strict=True))
    with storage.scratch_folder() as folder:
        model.save(folder / "model")
        with (folder / "model").open("rb") as file:
            name = storage.store(project, file)
    project.first_field.live = project.first_field.versions.create(
        number=project.first_field.versions.count() + 1,
        recipe=recipe,
        file=name,
        label_ids=[make_label(project, str(label)).pk for label in model.classes_],
    )
    project.first_field.save(update_fields=["live"])
    return project.first_field.live


def run_jobs(*kinds, may_fail=False):
    """Run the waiting jobs (of these kinds) here and now, and those that they start."""
    from classifier.tasks import HANDLERS

    waiting = Job.objects.filter(state="queued", kind__in=kinds or HANDLERS).order_by("pk")
    ended = []
    while job := waiting.first():
        ended.append(runner.run(runner.claim(job.pk), HANDLERS[job.kind]))
        assert may_fail or ended[-1].state != "failed", ended[-1].error
        assert len(ended) < 200, "jobs keep starting jobs"
    return ended
