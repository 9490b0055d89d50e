from django.urls import include, path

from classifier.views.versions import comparisons, evaluations, listing, semantic, words

in_project = [
    path("versions/", listing.version_list, name="versions"),
    path("versions/train/", listing.train, name="train"),
    path("versions/upload/", listing.upload, name="version-upload"),
    path("versions/compare/", comparisons.compare, name="compare"),
    path("versions/rankings/<int:job_id>/", comparisons.ranking_page, name="ranking"),
    path("versions/<int:number>/", listing.version_page, name="version"),
    path("versions/<int:number>/documents/", listing.version_documents, name="version-documents"),
    path("versions/<int:number>/report.xlsx", listing.version_report, name="version-report"),
    path(
        "versions/<int:number>/predictions.csv",
        listing.version_predictions,
        name="version-predictions",
    ),
    path("versions/<int:number>/model", listing.version_file, name="version-file"),
    path("versions/<int:number>/decide/", listing.decide, name="version-decide"),
    path("versions/<int:number>/diagnostics/", listing.add_diagnostics, name="version-diagnostics"),
    path(
        "versions/comparisons/<int:comparison_id>/", comparisons.comparison_page, name="comparison"
    ),
    path(
        "versions/comparisons/<int:comparison_id>/documents/",
        comparisons.comparison_documents,
        name="comparison-documents",
    ),
    path("evaluations/", evaluations.evaluation_list, name="evaluations"),
    path("evaluations/<int:evaluation_id>/", evaluations.evaluation_page, name="evaluation"),
    path(
        "evaluations/<int:evaluation_id>/documents/",
        evaluations.evaluation_rows,
        name="evaluation-rows",
    ),
    path(
        "evaluations/<int:evaluation_id>/report.xlsx",
        evaluations.evaluation_report,
        name="evaluation-report",
    ),
    path(
        "evaluations/<int:evaluation_id>/predictions",
        evaluations.evaluation_predictions,
        name="predictions",
    ),
    path("evaluations/<int:evaluation_id>/delete/", evaluations.delete, name="evaluation-delete"),
    path("settings/semantic/", semantic.semantic_page, name="semantic"),
    path("words/", words.words_page, name="words"),
    path("words/word/", words.word_page, name="word"),
    path("words/steer/", words.steer, name="word-steer"),
    path("words/bylines/", words.bylines, name="bylines"),
    path("words/table/<int:number>/", words.download_words, name="word-table"),
    path("words/lists/", words.lists_page, name="word-lists"),
    path("words/lists/<int:number>/", words.version_lists, name="version-lists"),
]
urlpatterns = [path("projects/<str:slug>/", include(in_project))]
