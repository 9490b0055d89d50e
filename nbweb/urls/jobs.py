from django.urls import include, path

from classifier.views import jobs

in_project = [
    path("jobs/", jobs.job_list, name="jobs"),
    path("jobs/<int:job_id>/", jobs.job_page, name="job"),
    path("jobs/<int:job_id>/cancel/", jobs.cancel, name="job-cancel"),
]
urlpatterns = [path("projects/<str:slug>/", include(in_project))]
