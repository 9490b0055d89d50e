from django.urls import include, path

from classifier.views.desk import cards, overview, proposals

in_project = [
    path("labels/proposals/<int:proposal_id>/", proposals.decide, name="proposal"),
    path("desk/", cards.page, name="desk"),
    path("desk/labels/", cards.labels, name="desk-labels"),
    path("desk/progress/", cards.progress, name="desk-progress"),
    path("desk/next/", cards.next_cards, name="desk-next"),
    path("desk/save/", cards.save, name="desk-save"),
    path("desk/leave/", cards.leave, name="desk-leave"),
    path("desk/skipped/", cards.bring_back_skipped, name="desk-skipped"),
    path("", overview.overview, name="project"),
]
urlpatterns = [path("projects/<str:slug>/", include(in_project))]
