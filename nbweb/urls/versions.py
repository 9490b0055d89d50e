from django.urls import path

from classifier.views import evaluations, versions

urlpatterns = [
    path("projects/<str:slug>/versions/", versions.version_list, name="versions"),
    path("projects/<str:slug>/versions/<int:number>/", versions.version_page, name="version"),
    path(
        "projects/<str:slug>/evaluations/<int:evaluation_id>/",
        evaluations.evaluation_page,
        name="evaluation",
    ),
]
