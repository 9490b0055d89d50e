import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "nbweb.settings")
application = get_wsgi_application()

# Only now can the app be imported.
from classifier.queries.warmth import warm_in_background  # noqa: E402

warm_in_background()
