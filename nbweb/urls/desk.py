from django.urls import path

from classifier.views import desk

urlpatterns = [
    path("projects/<str:slug>/desk/", desk.page, name="desk"),
    path("projects/<str:slug>/desk/labels/", desk.labels, name="desk-labels"),
    path("projects/<str:slug>/desk/progress/", desk.progress, name="desk-progress"),
    path("projects/<str:slug>/desk/next/", desk.next_cards, name="desk-next"),
    path("projects/<str:slug>/desk/save/", desk.save, name="desk-save"),
    path("projects/<str:slug>/desk/leave/", desk.leave, name="desk-leave"),
    path("projects/<str:slug>/desk/skipped/", desk.bring_back_skipped, name="desk-skipped"),
]
