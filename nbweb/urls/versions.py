from django.urls import path

from classifier.views.review import comparisons, evaluations, versions

VERSIONS = "projects/<str:slug>/versions/"
VERSION = f"{VERSIONS}<int:number>/"
COMPARISON = f"{VERSIONS}comparisons/<int:comparison_id>/"
EVALUATIONS = "projects/<str:slug>/evaluations/"
EVALUATION = f"{EVALUATIONS}<int:evaluation_id>/"

# A report's pages count on its documents being at "documents/" under its own address.
urlpatterns = [
    path(VERSIONS, versions.version_list, name="versions"),
    path(f"{VERSIONS}train/", versions.train, name="train"),
    path(f"{VERSIONS}upload/", versions.upload, name="version-upload"),
    path(f"{VERSIONS}compare/", comparisons.compare, name="compare"),
    path(f"{VERSIONS}rankings/<int:job_id>/", comparisons.ranking_page, name="ranking"),
    path(VERSION, versions.version_page, name="version"),
    path(f"{VERSION}documents/", versions.version_documents, name="version-documents"),
    path(f"{VERSION}report.xlsx", versions.version_report, name="version-report"),
    path(f"{VERSION}predictions.csv", versions.version_predictions, name="version-predictions"),
    path(f"{VERSION}model", versions.version_file, name="version-file"),
    path(f"{VERSION}decide/", versions.decide, name="version-decide"),
    path(f"{VERSION}extras/", versions.add_extras, name="version-extras"),
    path(COMPARISON, comparisons.comparison_page, name="comparison"),
    path(f"{COMPARISON}documents/", comparisons.comparison_documents, name="comparison-documents"),
    path(EVALUATIONS, evaluations.evaluation_list, name="evaluations"),
    path(EVALUATION, evaluations.evaluation_page, name="evaluation"),
    path(f"{EVALUATION}documents/", evaluations.evaluation_rows, name="evaluation-rows"),
    path(f"{EVALUATION}report.xlsx", evaluations.evaluation_report, name="evaluation-report"),
    path(f"{EVALUATION}predictions", evaluations.evaluation_predictions, name="predictions"),
    path(f"{EVALUATION}delete/", evaluations.delete, name="evaluation-delete"),
]
