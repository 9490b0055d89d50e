from django.contrib.auth.decorators import login_not_required
from django.urls import path
from django.views.i18n import set_language

from classifier.views import health, jobs, projects
from classifier.views.submissions import changes_nothing

urlpatterns = [
    path("", projects.project_list, name="projects"),
    path("healthz", health.alive, name="healthz"),
    path("readyz", health.ready, name="readyz"),
    path("language/", changes_nothing(login_not_required(set_language)), name="language"),
    path("projects/<str:slug>/jobs/", jobs.job_list, name="jobs"),
    path("projects/<str:slug>/jobs/<int:job_id>/", jobs.job_page, name="job"),
    path("projects/<str:slug>/jobs/<int:job_id>/cancel/", jobs.cancel, name="job-cancel"),
]
