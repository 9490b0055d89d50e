from django.urls import include, path

from classifier.views import tags

in_project = [
    path("differences/", tags.differences, name="differences"),
    path("history/", tags.history, name="history"),
    path("history/<int:event_id>/", tags.event_page, name="event"),
    path("history/<int:event_id>/undo/", tags.undo_event, name="event-undo"),
]
urlpatterns = [path("projects/<str:slug>/", include(in_project))]
