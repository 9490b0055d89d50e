from django.urls import include, path

from classifier.views.documents import document, listing

in_project = [
    path("documents/", listing.document_list, name="documents"),
    path("documents/count/", listing.document_count, name="documents-count"),
    path("documents/change/", listing.change, name="documents-change"),
    path("documents/<int:document_id>/", document.document_page, name="document"),
    path("documents/<int:document_id>/unflag/", document.unflag, name="document-unflag"),
    path("documents/<int:document_id>/erase/", document.erase, name="document-erase"),
    path("documents/<int:document_id>/answer/", document.answer, name="document-answer"),
    path("documents/<int:document_id>/similar/", document.similar, name="document-similar"),
]
urlpatterns = [path("projects/<str:slug>/", include(in_project))]
