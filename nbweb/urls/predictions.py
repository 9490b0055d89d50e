from django.urls import include, path

from classifier.views.predictions import auto_tagging, classifying

in_project = [
    path("classify/", classifying.classify_page, name="classify"),
    path("auto-tagging/", auto_tagging.auto_tagging_page, name="auto-tagging"),
    path("auto-tagging/drift/", auto_tagging.drift, name="drift"),
]
urlpatterns = [path("projects/<str:slug>/", include(in_project))]
