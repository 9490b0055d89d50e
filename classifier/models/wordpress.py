"""A connected WordPress site, and what it was last seen to hold."""

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from classifier.models.datasets import Dataset
from classifier.models.errors import KeepsError
from classifier.models.projects import Field, Label


class Taxonomy(models.TextChoices):
    """As the REST API names them."""

    CATEGORIES = "categories"
    TAGS = "tags"


class WordPressSiteQuerySet(models.QuerySet["WordPressSite"]):
    def connected(self) -> "WordPressSiteQuerySet":
        return self.exclude(sealed_password="").select_related("dataset__project")


class WordPressSite(KeepsError):
    """Kept when it is disconnected, so that connecting again brings nothing twice."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="wordpress_site")
    # Only changed together with the password, which so cannot be led to another host.
    url = models.TextField()
    username = models.CharField(max_length=100)
    sealed_password = models.TextField(blank=True)
    category_field = models.ForeignKey(Field, models.RESTRICT, related_name="+")
    tag_field = models.ForeignKey(Field, models.RESTRICT, related_name="+")

    takes_drafts = models.BooleanField(default=False)
    takes_private = models.BooleanField(default=False)
    paused = models.BooleanField(default=False)
    writes_back = models.BooleanField(default=False)
    creates_terms = models.BooleanField(default=False)

    # A scan reads all tags, then all posts, by rising id. It goes on from here after any break.
    scan_route = models.CharField(max_length=10, blank=True)
    scan_offset = models.PositiveIntegerField(default=0)
    scan_last_id = models.BigIntegerField(default=0)
    scan_total = models.PositiveIntegerField(default=0)
    scan_due_at = models.DateTimeField(default=timezone.now)
    # The first scan has ended.
    has_archive = models.BooleanField(default=False)
    # From a restore until a whole scan has ended: writes made after this time are not on record.
    unrecorded_since = models.DateTimeField(null=True)

    due_at = models.DateTimeField(default=timezone.now)
    # The newest `TagChange` that write-back has looked at.
    last_change = models.BigIntegerField(default=0)
    rests_until = models.DateTimeField(default=timezone.now)
    # The server's Retry-After, which even "Check now" honours.
    barred_until = models.DateTimeField(default=timezone.now)
    failures = models.PositiveIntegerField(default=0)
    succeeded_at = models.DateTimeField(null=True)

    objects = WordPressSiteQuerySet.as_manager()

    def get_absolute_url(self) -> str:
        return reverse("wordpress", args=[self.dataset.project.slug])

    @property
    def fields(self) -> dict[str, Field]:
        return {"categories": self.category_field, "tags": self.tag_field}


class WordPressTerm(models.Model):
    site = models.ForeignKey(WordPressSite, models.CASCADE, db_index=False, related_name="terms")
    taxonomy = models.CharField(max_length=10, choices=Taxonomy)
    # One series for both taxonomies.
    remote_id = models.BigIntegerField()
    # As the label last followed them.
    name = models.CharField(max_length=200)
    parent = models.BigIntegerField(default=0)
    # None for "Uncategorized", and past the limit on labels.
    label = models.ForeignKey(Label, models.CASCADE, null=True, related_name="wordpress_terms")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "remote_id"], name="one_term")]

    def __str__(self) -> str:
        return self.name

    @property
    def todays_label(self) -> Label | None:
        return self.label and (self.label.merged_into or self.label)


class WordPressPost(models.Model):
    site = models.ForeignKey(WordPressSite, models.CASCADE, db_index=False, related_name="posts")
    remote_id = models.BigIntegerField()
    # No foreign key: this row outlasts an erased document, and keeps it from coming back.
    document_id = models.BigIntegerField()
    # Its status and time of change. Empty if it has to be read again.
    stamp = models.CharField(max_length=60, blank=True)
    # Its terms' ids by taxonomy, as last read or written. Any other terms are a person's change.
    terms = models.JSONField(default=dict)
    # Those of them that the document has no label for. Write-back never removes them.
    unmapped = models.JSONField(default=list)
    # It is gone from the site, or is no longer among the posts that are taken.
    withdrawn = models.BooleanField(default=False)
    # The document's revision that write-back has dealt with. None: it has to look again.
    revision = models.PositiveIntegerField(null=True)
    # Some label could not be written. Write-back tries again after each scan.
    unsent = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "remote_id"], name="one_post")]


class WordPressWrite(KeepsError):
    """A change of one post's terms in one taxonomy. It is stored before it is sent."""

    class State(models.TextChoices):
        SENDING = "sending", _("Not confirmed")
        FAILED = "failed", _("Failed")
        WRITTEN = "written", _("Written")
        SUPERSEDED = "superseded", _("Changed in WordPress since")
        UNDOING = "undoing", _("Being undone")
        UNDONE = "undone", _("Undone")
        # It overwrote a save in WordPress. `old_terms` are that person's, and are put back.
        REVERTING = "reverting", _("Giving way to a change in WordPress")
        # Found on the site: another project's write, or perhaps one that a restore has lost.
        UNVERIFIED = "unverified", _("Perhaps written by nbweb")

    # These may have reached the site, though no answer said so.
    UNCONFIRMED = (State.SENDING, State.FAILED)
    TO_PUT_BACK = (State.UNDOING, State.REVERTING)
    # As `origin`, for terms that may be a person's or the model's.
    UNKNOWN = "unknown"

    site = models.ForeignKey(WordPressSite, models.CASCADE, related_name="writes")
    post = models.ForeignKey(WordPressPost, models.CASCADE, related_name="writes")
    taxonomy = models.CharField(max_length=10, choices=Taxonomy)
    old_terms = models.JSONField()
    new_terms = models.JSONField()
    # Of the tags that it carried.
    origin = models.CharField(max_length=10, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.SENDING)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["site", "state"], name="write_state")]
