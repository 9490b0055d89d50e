"""Apart from the pages' URLs: it is slow to load, and a command that makes a link needs none."""

from django.urls import path

from classifier.api.app import PREFIX, api

urlpatterns = [path(PREFIX.removeprefix("/"), api.urls)]
