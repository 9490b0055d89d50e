from django.urls import path

from classifier.views import classifying, semantic, words

urlpatterns = [
    path("projects/<str:slug>/settings/semantic/", semantic.semantic_page, name="semantic"),
    path("projects/<str:slug>/classify/", classifying.classify_page, name="classify"),
    path("projects/<str:slug>/words/", words.words_page, name="words"),
    path("projects/<str:slug>/words/word/", words.word_page, name="word"),
    path("projects/<str:slug>/words/steer/", words.steer, name="word-steer"),
    path("projects/<str:slug>/words/bylines/", words.bylines, name="bylines"),
    path("projects/<str:slug>/words/table/<int:number>/", words.download_words, name="word-table"),
    path("projects/<str:slug>/words/lists/", words.lists_page, name="word-lists"),
    path(
        "projects/<str:slug>/words/lists/<int:number>/", words.version_lists, name="version-lists"
    ),
]
