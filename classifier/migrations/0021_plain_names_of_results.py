from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("classifier", "0020_wordpress")]

    operations = [
        migrations.RenameField("evaluation", "extras", "diagnostics"),
        migrations.RenameField("version", "lesson_file", "training_set_file"),
    ]
