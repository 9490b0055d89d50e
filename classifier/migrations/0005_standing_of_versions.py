from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("classifier", "0004_codes_for_released_rows"),
    ]

    operations = [
        migrations.RenameField(
            model_name="version",
            old_name="was_pinned",
            new_name="kept",
        ),
        migrations.AddField(
            model_name="project",
            name="highest_deleted_version",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="version",
            name="best",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="version",
            name="chosen",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="version",
            name="after_upload",
            field=models.BooleanField(default=False),
        ),
    ]
