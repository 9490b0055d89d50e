"""The Celery app. A message only wakes a worker: the job's row says what to do."""

from celery import Celery
from django.conf import settings

app = Celery("nbweb", include=["classifier.tasks"], fixups=[])
app.conf.update(
    task_ignore_result=True,
    # Workers find a job whose message was lost.
    task_publish_retry=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
)
if settings.BROKER_URL:
    app.conf.broker_url = settings.BROKER_URL
    app.conf.broker_transport_options = {"socket_connect_timeout": 2, "socket_timeout": 10}
else:
    folder = str(settings.DATA_DIR / "broker")
    app.conf.broker_url = "filesystem://localhost"
    app.conf.broker_transport = "nbweb.broker:Transport"
    app.conf.broker_transport_options = {
        "data_folder_in": folder,
        "data_folder_out": folder,
        "polling_interval": 0.1,
    }
