import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "nbweb.settings")
application = get_wsgi_application()

# Only now can the app be imported.
from classifier.management.base import prepare_lasting_process  # noqa: E402
from classifier.predictions.preloading import warm_in_background  # noqa: E402

prepare_lasting_process()
warm_in_background()
