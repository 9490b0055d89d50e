from django.urls import include, path

from classifier.views.datasets import conflicts, exports, listing, uploads

in_project = [
    path("datasets/", listing.dataset_list, name="datasets"),
    path("datasets/upload/", uploads.upload, name="upload"),
    path("datasets/<int:dataset_id>/", listing.dataset_page, name="dataset"),
    path("datasets/<int:dataset_id>/preview/", uploads.preview_page, name="preview"),
    path("datasets/<int:dataset_id>/tally/", uploads.tally, name="preview-tally"),
    path("datasets/<int:dataset_id>/discard/", uploads.discard, name="dataset-discard"),
    path("datasets/<int:dataset_id>/imported/", listing.imported, name="dataset-imported"),
    path("datasets/<int:dataset_id>/report/", listing.report, name="dataset-report"),
    path("datasets/<int:dataset_id>/files/<int:file_id>/", listing.original, name="dataset-file"),
    path("datasets/<int:dataset_id>/undo/", listing.undo, name="dataset-undo"),
    path("columns/", listing.take_column, name="column-take"),
    path("columns/<int:job_id>/", listing.column_taken, name="column-taken"),
    path("conflicts/", conflicts.conflict_list, name="conflicts"),
    path("export/", exports.export, name="export"),
    path("jobs/<int:job_id>/download/", exports.download_page, name="download"),
    path("jobs/<int:job_id>/download/file/", exports.download, name="download-file"),
    path("classify-file/", exports.classify_file, name="classify-file"),
]
urlpatterns = [
    path("upload/", uploads.upload_new, name="upload-new"),
    path("sample/", uploads.sample, name="sample"),
    path("projects/<str:slug>/", include(in_project)),
]
