from django.urls import include, path

from classifier.views.projects import fields, labels, lifecycle

in_project = [
    path("settings/", lifecycle.project_settings, name="project-settings"),
    path("settings/delete/", lifecycle.delete, name="project-delete"),
    path("settings/fields/", fields.field_list, name="fields"),
    path("settings/fields/rename/", fields.rename, name="field-rename"),
    path("settings/fields/delete/", fields.delete, name="field-delete"),
    path("labels/", labels.label_list, name="labels"),
    path("labels/iptc/", labels.topics, name="labels-iptc"),
    path("labels/<int:label_id>/", labels.label_page, name="label"),
    path("labels/<int:label_id>/words/", labels.label_words, name="label-words"),
    path("labels/<int:label_id>/merge/", labels.merge, name="label-merge"),
    path("labels/<int:label_id>/retire/", labels.retire, name="label-retire"),
]
urlpatterns = [
    path("", lifecycle.project_list, name="projects"),
    path("new-project/", lifecycle.new_project, name="project-new"),
    path("projects/<str:slug>/", include(in_project)),
]
