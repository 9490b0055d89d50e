"""The fields that an upload's columns mean. It may make some, and take over an unused first one."""

from dataclasses import replace
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from classifier.errors import UserError, gettext_noop
from classifier.files.rows import KEYWORDS, Choices, FieldColumn
from classifier.files.text import label_key
from classifier.models import Dataset, Document, Field, Kind, Label, Project
from classifier.projects.fields import (
    MAX_NAME_LENGTH,
    add_field,
    checked_field_name,
    fields_seen_by,
)
from classifier.versions.stored_files import delete_field

UNNAMED = Field().name
_SETTINGS = ("name", "multi_label", "takes_keywords")


def with_fields(project: Project, choices: Choices) -> Choices:
    """Lets a file's columns find the project's fields."""
    known = [
        ("" if is_up_for_naming(field) else field.name, KEYWORDS * field.takes_keywords)
        for field in project.all_fields
    ]
    return replace(choices, known_fields=known)


def existing_field(project: Project, column: FieldColumn) -> Field | None:
    if column.is_first:
        return project.first_field
    key = label_key(column.name)
    return next((field for field in project.all_fields if label_key(field.name) == key), None)


def check_kind(project: Project, column: FieldColumn) -> None:
    """A field with labels keeps its kind, except that one label may become several."""
    field = existing_field(project, column)
    if not field or column.kind in ("", field.kind) or not _has_labels(field):
        return
    if (field.kind, column.kind) != (Kind.ONE, Kind.SEVERAL):
        template = gettext_noop(
            "The field “%(name)s” is in use, and its kind is “%(kind)s”. "
            "Leave the kind out, or give the column another name."
        )
        raise UserError(template, name=field.name, kind=field.kind.value)


@transaction.atomic
def field_of(dataset: Dataset, user: User | None, column: FieldColumn) -> Field:
    """The column's field, made or changed as the column asks. `dataset` remembers what it did."""
    project = dataset.project
    Project.objects.select_for_update(no_key=True).filter(pk=project.pk).exists()
    unfinished = None if dataset.is_imported else dataset
    project.all_fields = fields_seen_by(project, unfinished)
    check_kind(project, column)
    if not (field := existing_field(project, column)):
        field = add_field(project, user, column.name, Kind(column.kind or Kind.ONE), unfinished)
        remember_change(dataset, field, None)
        return field
    before = _settings(field)
    if is_up_for_naming(field) and 0 < len(column.name) <= MAX_NAME_LENGTH:
        names = {label_key(other.name) for other in project.all_fields}
        if label_key(column.name) not in {"", *names}:
            field.name = checked_field_name(column.name, [])
    if column.kind and not _has_labels(field):
        field.multi_label, field.takes_keywords = column.kind != Kind.ONE, column.kind == KEYWORDS
    if _settings(field) != before:
        _save(field, before)
        remember_change(dataset, field, before)
    return field


def remember_change(dataset: Dataset, field: Field, before: dict[str, Any] | None) -> None:
    dataset.field_changes.setdefault(str(field.pk), before)
    dataset.save(update_fields=["field_changes"])


def take_back_fields(project: Project, user: User | None) -> None:
    """Where uploads were undone or stopped: the fields that they made or changed, if now unused."""
    gone = project.datasets.exclude(state=Dataset.State.READY).exclude(field_changes={})
    for dataset in gone.order_by("-pk").only("field_changes", "project"):
        for field in project.fields.filter(pk__in=list(dataset.field_changes)):
            if _has_labels(field) or Document.objects.of(field).tagged_by_people().exists():
                continue
            before, present = dataset.field_changes.pop(str(field.pk)), _settings(field)
            if before is None:
                delete_field(field, user)
                continue
            if project.fields.filter(name=before["name"]).exists():
                before["name"] = field.name
            vars(field).update(before)
            _save(field, present)
        dataset.save(update_fields=["field_changes"])
    vars(project).pop("all_fields", None)


def _save(field: Field, before: dict[str, Any]) -> None:
    if field.takes_keywords != before["takes_keywords"]:
        # A version that is left from an undone upload cannot answer for the other kind.
        field.live = None
        field.save(update_fields=["live"])
    field.save(update_fields=_SETTINGS)


def _settings(field: Field) -> dict[str, Any]:
    return {name: getattr(field, name) for name in _SETTINGS}


def _has_labels(field: Field) -> bool:
    return Label.objects.listed(field).exists()


def is_up_for_naming(field: Field) -> bool:
    return field.number == 1 and field.name == UNNAMED and not _has_labels(field)
