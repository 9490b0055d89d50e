from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("classifier", "0029_verdicts_by_field")]

    operations = [
        migrations.RunSQL(
            "INSERT INTO classifier_verdict (event_id, field_id, blind, agreed)"
            " SELECT event_id, field_id, blind, agreed FROM classifier_receipt"
            " WHERE agreed IS NOT NULL ORDER BY event_id"
        )
    ]
