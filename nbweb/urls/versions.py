from django.urls import path

from classifier.views import versions

urlpatterns = [
    path("projects/<str:slug>/versions/", versions.version_list, name="versions"),
    path("projects/<str:slug>/versions/<int:number>/", versions.version_page, name="version"),
]
