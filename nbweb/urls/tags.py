from django.urls import include, path

from classifier.views import rules, tags

in_project = [
    path("differences/", tags.differences, name="differences"),
    path("history/", tags.history, name="history"),
    path("history/<int:event_id>/", tags.event_page, name="event"),
    path("history/<int:event_id>/undo/", tags.undo_event, name="event-undo"),
    path("rules/", rules.rules_page, name="rules"),
    path("rules/<int:rule_id>/", rules.rule_page, name="rule"),
    path("rules/<int:rule_id>/state/", rules.change_state, name="rule-state"),
]
urlpatterns = [path("projects/<str:slug>/", include(in_project))]
