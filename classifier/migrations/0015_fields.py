"""Each project gets one field, with the project's own id, so rows that named one name the other."""

from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def check_at_once(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """PostgreSQL cannot alter a table whose new rows still wait for a deferred check."""
    if editor.connection.vendor == "postgresql":
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


def continue_field_ids(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    fields = [apps.get_model("classifier", "Field")]
    for statement in editor.connection.ops.sequence_reset_sql(no_style(), fields):
        editor.execute(statement)


def note_multi_label(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    datasets: Any = apps.get_model("classifier", "Dataset").objects
    for dataset in datasets.filter(made_multi_label=True):
        dataset.multi_label_field_ids = [dataset.project_id]
        dataset.save(update_fields=["multi_label_field_ids"])


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "__first__"),
        ("classifier", "0014_language_of_embedding_models"),
    ]

    operations = [
        migrations.RunPython(check_at_once),
        migrations.CreateModel(
            name="Field",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fields",
                        to="classifier.project",
                    ),
                ),
                ("number", models.PositiveSmallIntegerField(default=1)),
                ("name", models.CharField(default="labels", max_length=100)),
                ("multi_label", models.BooleanField(default=False)),
                ("takes_keywords", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("recipe", models.CharField(default="auto", max_length=20)),
                ("holdout", models.FloatField(default=0.2)),
                (
                    "live",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="classifier.version",
                    ),
                ),
                ("highest_deleted_version", models.PositiveIntegerField(default=0)),
                ("pinned", models.BooleanField(default=False)),
                ("requires_approval", models.BooleanField(default=False)),
                ("precision_target", models.FloatField(default=0.95)),
                ("auto_tags", models.BooleanField(default=False)),
                ("drift_unread", models.BooleanField(default=False)),
                ("stop_words", models.TextField(blank=True)),
                ("dictionary", models.TextField(blank=True)),
                ("muted_words", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.RunSQL(
            sql=[
                "INSERT INTO classifier_field (id, project_id, number, name, takes_keywords, multi_label, created_at, recipe, holdout, live_id, highest_deleted_version, pinned, requires_approval, precision_target, auto_tags, drift_unread, stop_words, dictionary, muted_words) SELECT id, id, 1, 'labels', FALSE, multi_label, created_at, recipe, holdout, live_id, highest_deleted_version, pinned, requires_approval, precision_target, auto_tags, drift_unread, stop_words, dictionary, muted_words FROM classifier_project"
            ],
        ),
        migrations.RunPython(continue_field_ids),
        migrations.CreateModel(
            name="Tagging",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="taggings",
                        to="classifier.document",
                    ),
                ),
                (
                    "field",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="taggings",
                        to="classifier.field",
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("imported", "Imported"),
                            ("blind", "Blind"),
                            ("picked", "Picked"),
                            ("accepted", "Accepted from a suggestion"),
                            ("model", "Set by the model"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "tagged_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("tagged_at", models.DateTimeField(null=True)),
                ("sample_key", models.FloatField()),
                ("dated_at", models.DateTimeField()),
            ],
        ),
        migrations.RunSQL(
            sql=[
                "INSERT INTO classifier_tagging (document_id, field_id, origin, tagged_by_id, tagged_at, sample_key, dated_at) SELECT id, project_id, origin, tagged_by_id, tagged_at, sample_key, COALESCE(date, created_at) FROM classifier_document ORDER BY id"
            ],
        ),
        migrations.RunSQL(
            sql=["CREATE TABLE classifier_prediction_kept AS SELECT * FROM classifier_prediction"],
        ),
        migrations.DeleteModel(
            name="Prediction",
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="classifier.document",
                    ),
                ),
                (
                    "field",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="classifier.field",
                    ),
                ),
                ("version_number", models.PositiveIntegerField()),
                ("label_ids", models.JSONField(default=list)),
                (
                    "top_label",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="classifier.label",
                    ),
                ),
                ("confidence", models.FloatField()),
                ("doubted", models.BooleanField(default=False)),
            ],
        ),
        migrations.RunSQL(
            sql=[
                "INSERT INTO classifier_prediction (field_id, document_id, version_number, label_ids, top_label_id, confidence, doubted) SELECT (SELECT project_id FROM classifier_document WHERE id = document_id), document_id, version_number, label_ids, top_label_id, confidence, doubted FROM classifier_prediction_kept",
                "DROP TABLE classifier_prediction_kept",
            ],
        ),
        migrations.RunSQL(
            sql=["CREATE TABLE classifier_audit_kept AS SELECT * FROM classifier_audit"],
        ),
        migrations.DeleteModel(
            name="Audit",
        ),
        migrations.CreateModel(
            name="Audit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audits",
                        to="classifier.document",
                    ),
                ),
                (
                    "field",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audits",
                        to="classifier.field",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("share", models.FloatField(default=1)),
                ("urgent", models.BooleanField(default=False)),
                (
                    "event",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="classifier.event",
                    ),
                ),
                ("right", models.BooleanField(default=False)),
            ],
        ),
        migrations.RunSQL(
            sql=[
                'INSERT INTO classifier_audit (field_id, document_id, created_at, share, urgent, event_id, "right") SELECT (SELECT project_id FROM classifier_document WHERE id = document_id), document_id, created_at, share, urgent, event_id, "right" FROM classifier_audit_kept',
                "DROP TABLE classifier_audit_kept",
            ],
        ),
        migrations.RemoveConstraint(
            model_name="label",
            name="one_label_a_key",
        ),
        migrations.RemoveConstraint(
            model_name="version",
            name="one_number",
        ),
        migrations.RemoveIndex(
            model_name="receipt",
            name="receipt_latest",
        ),
        migrations.RenameField(
            model_name="label",
            old_name="project",
            new_name="field",
        ),
        migrations.RenameField(
            model_name="version",
            old_name="project",
            new_name="field",
        ),
        migrations.RenameField(
            model_name="evaluation",
            old_name="project",
            new_name="field",
        ),
        migrations.RenameField(
            model_name="comparison",
            old_name="project",
            new_name="field",
        ),
        migrations.RenameField(
            model_name="proposal",
            old_name="project",
            new_name="field",
        ),
        migrations.RenameField(
            model_name="rank",
            old_name="project",
            new_name="field",
        ),
        migrations.RenameField(
            model_name="receipt",
            old_name="project",
            new_name="field",
        ),
        migrations.RenameField(
            model_name="batch",
            old_name="project",
            new_name="field",
        ),
        migrations.RenameField(
            model_name="taggingthreshold",
            old_name="project",
            new_name="field",
        ),
        migrations.RenameField(
            model_name="wordcounts",
            old_name="project",
            new_name="field",
        ),
        migrations.AddField(
            model_name="tag",
            name="field",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="classifier.field",
            ),
        ),
        migrations.RunSQL(
            sql=[
                "UPDATE classifier_tag SET field_id = (SELECT project_id FROM classifier_document WHERE id = document_id)"
            ],
        ),
        migrations.AddField(
            model_name="tagchange",
            name="field",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="classifier.field",
            ),
        ),
        migrations.RunSQL(
            sql=[
                "UPDATE classifier_tagchange SET field_id = (SELECT project_id FROM classifier_document WHERE id = document_id)"
            ],
        ),
        migrations.AddField(
            model_name="repeat",
            name="field",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="classifier.field",
            ),
        ),
        migrations.RunSQL(
            sql=[
                "UPDATE classifier_repeat SET field_id = (SELECT project_id FROM classifier_document WHERE id = document_id)"
            ],
        ),
        migrations.AddField(
            model_name="confirmation",
            name="field",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="classifier.field",
            ),
        ),
        migrations.RunSQL(
            sql=[
                "UPDATE classifier_confirmation SET field_id = (SELECT project_id FROM classifier_document WHERE id = document_id)"
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="field",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="jobs",
                to="classifier.field",
            ),
        ),
        migrations.RunSQL(
            sql=["UPDATE classifier_job SET field_id = project_id"],
        ),
        migrations.AddField(
            model_name="dataset",
            name="multi_label_field_ids",
            field=models.JSONField(default=list),
        ),
        migrations.RunPython(note_multi_label),
        migrations.RemoveIndex(
            model_name="document",
            name="document_order",
        ),
        migrations.RemoveIndex(
            model_name="document",
            name="document_newest",
        ),
        migrations.RemoveIndex(
            model_name="document",
            name="document_origin",
        ),
        migrations.RemoveField(
            model_name="dataset",
            name="made_multi_label",
        ),
        migrations.RemoveField(
            model_name="document",
            name="origin",
        ),
        migrations.RemoveField(
            model_name="document",
            name="sample_key",
        ),
        migrations.RemoveField(
            model_name="document",
            name="tagged_at",
        ),
        migrations.RemoveField(
            model_name="document",
            name="tagged_by",
        ),
        migrations.RemoveField(
            model_name="project",
            name="auto_tags",
        ),
        migrations.RemoveField(
            model_name="project",
            name="dictionary",
        ),
        migrations.RemoveField(
            model_name="project",
            name="drift_unread",
        ),
        migrations.RemoveField(
            model_name="project",
            name="highest_deleted_version",
        ),
        migrations.RemoveField(
            model_name="project",
            name="holdout",
        ),
        migrations.RemoveField(
            model_name="project",
            name="live",
        ),
        migrations.RemoveField(
            model_name="project",
            name="multi_label",
        ),
        migrations.RemoveField(
            model_name="project",
            name="muted_words",
        ),
        migrations.RemoveField(
            model_name="project",
            name="pinned",
        ),
        migrations.RemoveField(
            model_name="project",
            name="precision_target",
        ),
        migrations.RemoveField(
            model_name="project",
            name="recipe",
        ),
        migrations.RemoveField(
            model_name="project",
            name="requires_approval",
        ),
        migrations.RemoveField(
            model_name="project",
            name="stop_words",
        ),
        migrations.AddField(
            model_name="event",
            name="field",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="batch",
            name="field",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="batches",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="comparison",
            name="field",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="comparisons",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="confirmation",
            name="field",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="evaluation",
            name="field",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="evaluations",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="field",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="jobs",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="label",
            name="field",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="labels",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="proposal",
            name="field",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="proposals",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="rank",
            name="document",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="ranks",
                to="classifier.document",
            ),
        ),
        migrations.AlterField(
            model_name="rank",
            name="field",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="ranks",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="receipt",
            name="field",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="repeat",
            name="field",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="tag",
            name="field",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="tagchange",
            name="field",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="taggingthreshold",
            name="field",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                primary_key=True,
                related_name="+",
                serialize=False,
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="version",
            name="field",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="versions",
                to="classifier.field",
            ),
        ),
        migrations.AlterField(
            model_name="wordcounts",
            name="field",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                primary_key=True,
                related_name="+",
                serialize=False,
                to="classifier.field",
            ),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(
                fields=["project", "id", "deleted_in", "dataset", "date"], name="document_order"
            ),
        ),
        migrations.AddIndex(
            model_name="prediction",
            index=models.Index(
                fields=["field", "document", "confidence", "top_label"], name="prediction_order"
            ),
        ),
        migrations.AddIndex(
            model_name="prediction",
            index=models.Index(fields=["top_label", "document"], name="prediction_label"),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(fields=["field", "blind", "event"], name="receipt_latest"),
        ),
        migrations.AddIndex(
            model_name="tagging",
            index=models.Index(
                fields=["field", "origin", "sample_key", "document"], name="tagging_origin"
            ),
        ),
        migrations.AddIndex(
            model_name="tagging",
            index=models.Index(
                condition=models.Q(("origin", "")),
                fields=["field", "origin", "dated_at", "document"],
                name="tagging_newest",
            ),
        ),
        migrations.AddConstraint(
            model_name="audit",
            constraint=models.UniqueConstraint(fields=("document", "field"), name="one_audit"),
        ),
        migrations.AddConstraint(
            model_name="field",
            constraint=models.UniqueConstraint(
                fields=("project", "number"), name="one_field_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="field",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_field_a_name"),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.UniqueConstraint(fields=("field", "key"), name="one_label_a_key"),
        ),
        migrations.AddConstraint(
            model_name="prediction",
            constraint=models.UniqueConstraint(fields=("document", "field"), name="one_prediction"),
        ),
        migrations.AddConstraint(
            model_name="tagging",
            constraint=models.UniqueConstraint(fields=("document", "field"), name="one_tagging"),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(fields=("field", "number"), name="one_number"),
        ),
    ]
