from django.apps import AppConfig
from django.conf import settings

from classifier.ml.text.words import set_cache_folder


class ClassifierConfig(AppConfig):
    name = "classifier"

    def ready(self) -> None:
        set_cache_folder(settings.DATA_DIR / "cache")
