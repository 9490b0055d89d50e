from django.urls import include, path

from classifier.views import topics

in_project = [
    path("", topics.explore_page, name="explore"),
    path("join/", topics.join_topics, name="join-topics"),
    path("<int:topic_id>/", topics.change_topic, name="topic"),
]
urlpatterns = [path("projects/<str:slug>/explore/", include(in_project))]
