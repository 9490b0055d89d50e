from django.urls import path

from classifier.views import conflicts, datasets, exports, labels, proposals, uploads

PROJECT = "projects/<str:slug>"
DATASET = f"{PROJECT}/datasets/<int:dataset_id>"
LABEL = f"{PROJECT}/labels/<int:label_id>"

urlpatterns = [
    path("upload/", uploads.upload_new, name="upload-new"),
    path("sample/", uploads.sample, name="sample"),
    path(f"{PROJECT}/datasets/", datasets.dataset_list, name="datasets"),
    path(f"{PROJECT}/datasets/upload/", uploads.upload, name="upload"),
    path(f"{DATASET}/", datasets.dataset_page, name="dataset"),
    path(f"{DATASET}/preview/", uploads.preview_page, name="preview"),
    path(f"{DATASET}/tally/", uploads.tally, name="preview-tally"),
    path(f"{DATASET}/discard/", uploads.discard, name="dataset-discard"),
    path(f"{DATASET}/imported/", datasets.imported, name="dataset-imported"),
    path(f"{DATASET}/report/", datasets.report, name="dataset-report"),
    path(f"{DATASET}/files/<int:file_id>/", datasets.original, name="dataset-file"),
    path(f"{DATASET}/undo/", datasets.undo, name="dataset-undo"),
    path(f"{PROJECT}/conflicts/", conflicts.conflict_list, name="conflicts"),
    path(f"{PROJECT}/labels/", labels.label_list, name="labels"),
    path(f"{PROJECT}/labels/iptc/", labels.topics, name="labels-iptc"),
    path(f"{PROJECT}/labels/proposals/<int:proposal_id>/", proposals.decide, name="proposal"),
    path(f"{LABEL}/", labels.label_page, name="label"),
    path(f"{LABEL}/merge/", labels.merge, name="label-merge"),
    path(f"{LABEL}/retire/", labels.retire, name="label-retire"),
    path(f"{PROJECT}/export/", exports.export, name="export"),
    path(f"{PROJECT}/jobs/<int:job_id>/download/", exports.download_page, name="download"),
    path(f"{PROJECT}/jobs/<int:job_id>/download/file/", exports.download, name="download-file"),
    path(f"{PROJECT}/classify-file/", exports.classify_file, name="classify-file"),
]
