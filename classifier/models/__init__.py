from classifier.models.accounts import Identity, Link, SignInAttempt, Submission, Token
from classifier.models.datasets import Dataset, DatasetFile, Repeat
from classifier.models.desk import Flag, Hold, Proposal, Rank, Receipt, Skip, Verdict
from classifier.models.documents import Document, Origin, Prediction, Tag, Tagging
from classifier.models.evaluations import Comparison, Evaluation, Method
from classifier.models.integrations import Delivery, Feed, FeedEntry, LabelFeed, Webhook
from classifier.models.jobs import Job, WorkerBeat
from classifier.models.keywords import KeywordPair
from classifier.models.lookups import Among
from classifier.models.near_duplicates import Reprint, Signature
from classifier.models.predictions import Audit, Batch, Confirmation, OutOfFold, TaggingThreshold
from classifier.models.projects import Field, KeywordKind, Kind, Label, Member, Project, Role
from classifier.models.search import SearchText
from classifier.models.tags import Event, Rule, RuleMatch, TagChange
from classifier.models.topics import Topic, TopicDocument
from classifier.models.versions import Threshold, Version
from classifier.models.wordpress import (
    Taxonomy,
    WordPressPost,
    WordPressSite,
    WordPressTerm,
    WordPressWrite,
)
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
    "Field",
    "Flag",
    "Hold",
    "Identity",
    "Job",
    "KeywordKind",
    "KeywordPair",
    "Kind",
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
    "Rule",
    "RuleMatch",
    "SearchText",
    "SignInAttempt",
    "Signature",
    "Skip",
    "Submission",
    "Tag",
    "TagChange",
    "Tagging",
    "TaggingThreshold",
    "Taxonomy",
    "Threshold",
    "Token",
    "Topic",
    "TopicDocument",
    "Verdict",
    "Version",
    "Webhook",
    "WordCounts",
    "WordPressPost",
    "WordPressSite",
    "WordPressTerm",
    "WordPressWrite",
    "WorkerBeat",
]
