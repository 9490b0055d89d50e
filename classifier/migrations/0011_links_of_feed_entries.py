from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("classifier", "0010_plain_column_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="feedentry",
            name="link_digest",
            field=models.CharField(blank=True, max_length=20),
        ),
    ]
