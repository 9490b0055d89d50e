from django.urls import include, path

from classifier.views.projects import labels, lifecycle

in_project = [
    path("settings/", lifecycle.project_settings, name="project-settings"),
    path("settings/delete/", lifecycle.delete, name="project-delete"),
    path("labels/", labels.label_list, name="labels"),
    path("labels/iptc/", labels.topics, name="labels-iptc"),
    path("labels/<int:label_id>/", labels.label_page, name="label"),
    path("labels/<int:label_id>/merge/", labels.merge, name="label-merge"),
    path("labels/<int:label_id>/retire/", labels.retire, name="label-retire"),
]
urlpatterns = [
    path("", lifecycle.project_list, name="projects"),
    path("new-project/", lifecycle.new_project, name="project-new"),
    path("projects/<str:slug>/", include(in_project)),
]
