from django.urls import path

from classifier.views import document, documents, history, overview

PROJECT = "projects/<str:slug>/"
DOCUMENT = PROJECT + "documents/<int:document_id>/"

urlpatterns = [
    path(PROJECT, overview.overview, name="project"),
    path(PROJECT + "differences/", history.differences, name="differences"),
    path(PROJECT + "history/", history.history, name="history"),
    path(PROJECT + "history/<int:event_id>/", history.event_page, name="event"),
    path(PROJECT + "history/<int:event_id>/undo/", history.undo_event, name="event-undo"),
    path(PROJECT + "documents/", documents.document_list, name="documents"),
    path(PROJECT + "documents/count/", documents.document_count, name="documents-count"),
    path(PROJECT + "documents/change/", documents.change, name="documents-change"),
    path(DOCUMENT, document.document_page, name="document"),
    path(DOCUMENT + "unflag/", document.unflag, name="document-unflag"),
    path(DOCUMENT + "erase/", document.erase, name="document-erase"),
    path(DOCUMENT + "answer/", document.answer, name="document-answer"),
    path(DOCUMENT + "similar/", document.similar, name="document-similar"),
]
