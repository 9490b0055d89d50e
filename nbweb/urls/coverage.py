from django.urls import include, path

from classifier.views import coverage

in_project = [
    path("", coverage.coverage_page, name="coverage"),
    path("workbook/", coverage.workbook, name="coverage-workbook"),
    path("unlabelled/", coverage.unlabelled_notice, name="coverage-unlabelled"),
    path("story/", coverage.name_story, name="coverage-story"),
]
urlpatterns = [path("projects/<str:slug>/coverage/", include(in_project))]
