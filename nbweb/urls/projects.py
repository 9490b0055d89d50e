from django.urls import include, path

from classifier.views.projects import fields, keywords, labels, lifecycle

in_project = [
    path("settings/", lifecycle.project_settings, name="project-settings"),
    path("settings/delete/", lifecycle.delete, name="project-delete"),
    path("settings/fields/", fields.field_list, name="fields"),
    path("settings/fields/rename/", fields.rename, name="field-rename"),
    path("settings/fields/delete/", fields.delete, name="field-delete"),
    path("labels/", labels.label_list, name="labels"),
    path("labels/completions/", keywords.completions, name="keyword-completions"),
    path("labels/upload/", keywords.upload, name="keyword-upload"),
    path("labels/near-duplicates/", keywords.pair_list, name="keyword-pairs"),
    path("labels/near-duplicates/<int:pair_id>/", keywords.settle, name="keyword-pair"),
    path("labels/<int:label_id>/take-in/", keywords.take_in, name="keyword-merge"),
    path("labels/sheet/", labels.add_sheet, name="labels-sheet"),
    path("labels/change/", labels.change_several, name="labels-change"),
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
