from django.urls import path

from classifier.api.app import api
from classifier.api.reference import reference_page

urlpatterns = [
    path("api/v1/", api.urls),
    path("api/v1/docs", reference_page, name="api-reference"),
]
