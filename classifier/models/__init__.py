from classifier.models.accounts import Identity, Link, SignInAttempt, Submission, Token
from classifier.models.datasets import Dataset, DatasetFile, Repeat
from classifier.models.desk import Flag, Hold, Proposal, Rank, Receipt, Skip
from classifier.models.documents import Document, Origin, Prediction, Tag
from classifier.models.evaluations import Comparison, Evaluation, Method
from classifier.models.feeds import Feed, FeedEntry
from classifier.models.history import Event, TagChange
from classifier.models.jobs import Job, WorkerBeat
from classifier.models.labels import Label
from classifier.models.lookups import Among
from classifier.models.projects import Member, Project, Role
from classifier.models.reprints import Reprint, Signature
from classifier.models.search import SearchText
from classifier.models.trust import Audit, Batch, Confirmation, OutOfFold, TaggingThreshold
from classifier.models.versions import Threshold, Version
from classifier.models.webhooks import Delivery, LabelFeed, Webhook
from classifier.models.words import Analysis, EmbeddingModel, WordCounts

__all__ = [
    "Among",
    "Analysis",
    "Audit",
    "Batch",
    "Comparison",
    "Confirmation",
    "Dataset",
    "DatasetFile",
    "Delivery",
    "Document",
    "EmbeddingModel",
    "Evaluation",
    "Event",
    "Feed",
    "FeedEntry",
    "Flag",
    "Hold",
    "Identity",
    "Job",
    "Label",
    "LabelFeed",
    "Link",
    "Member",
    "Method",
    "Origin",
    "OutOfFold",
    "Prediction",
    "Project",
    "Proposal",
    "Rank",
    "Receipt",
    "Repeat",
    "Reprint",
    "Role",
    "SearchText",
    "SignInAttempt",
    "Signature",
    "Skip",
    "Submission",
    "Tag",
    "TagChange",
    "TaggingThreshold",
    "Threshold",
    "Token",
    "Version",
    "Webhook",
    "WordCounts",
    "WorkerBeat",
]
