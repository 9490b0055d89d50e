from nbweb.urls import (
    datasets,
    desk,
    documents,
    feeds,
    site,
    team,
    trust,
    versions,
    words,
)

handler500 = "classifier.views.health.server_error"
urlpatterns = [
    pattern
    for part in (site, team, datasets, desk, documents, versions, words, trust, feeds)
    for pattern in part.urlpatterns
]
