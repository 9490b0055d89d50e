from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("classifier", "0012_digests_with_entities_read"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="project",
            name="coming_file",
        ),
    ]
