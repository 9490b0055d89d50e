from django.urls import path

from classifier.views import auto_tagging

urlpatterns = [
    path("projects/<str:slug>/auto-tagging/", auto_tagging.auto_tagging_page, name="auto-tagging"),
    path("projects/<str:slug>/auto-tagging/drift/", auto_tagging.drift, name="drift"),
]
