"""The pages' addresses, a module for each feature."""

from nbweb.urls import (
    accounts,
    coverage,
    datasets,
    desk,
    documents,
    integrations,
    jobs,
    operations,
    predictions,
    projects,
    tags,
    topics,
    versions,
)

handler500 = "classifier.views.operations.server_error"
FEATURES = (
    accounts,
    coverage,
    datasets,
    desk,
    documents,
    integrations,
    jobs,
    operations,
    predictions,
    projects,
    tags,
    topics,
    versions,
)
urlpatterns = [pattern for feature in FEATURES for pattern in feature.urlpatterns]
