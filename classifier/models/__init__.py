from classifier.models.datasets import Dataset, DatasetFile, Repeat
from classifier.models.documents import Document, Origin, Prediction, Tag
from classifier.models.history import Event, TagChange
from classifier.models.jobs import Job
from classifier.models.labels import Label
from classifier.models.projects import Member, Project, Role
from classifier.models.versions import Threshold, Version

__all__ = [
    "Dataset",
    "DatasetFile",
    "Document",
    "Event",
    "Job",
    "Label",
    "Member",
    "Origin",
    "Prediction",
    "Project",
    "Repeat",
    "Role",
    "Tag",
    "TagChange",
    "Threshold",
    "Version",
]
