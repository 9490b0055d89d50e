from datetime import datetime
from typing import Any

from django.http import Http404
from ninja import Router
from pydantic import AwareDatetime, BaseModel, Field

from classifier.api.base import Call, In, Page, Paged, Started, Text, about, project_for
from classifier.integrations.wordpress import differences, sites, status
from classifier.integrations.wordpress.syncing import check_now
from classifier.models import Role, WordPressSite

router = Router(tags=["WordPress"])


class WordPressLogin(In):
    username: Text = Field(min_length=1, max_length=sites.MAX_USERNAME_LENGTH)
    password: Text = Field(
        min_length=1, max_length=200, repr=False, description="An application password."
    )


class NewWordPressSite(WordPressLogin):
    url: Text
    category_field: Text = Field(default="categories", description="Added if there is none.")
    tag_field: Text = Field(default="tags", description="Of keywords. Added if there is none.")
    takes_drafts: bool = False
    takes_private: bool = False


class WordPressChanges(In):
    takes_drafts: bool | None = None
    takes_private: bool | None = None
    paused: bool | None = None
    writes_back: bool | None = None
    creates_terms: bool | None = None


class WordPressSiteOut(BaseModel):
    url: str
    name: str
    username: str
    dataset: int
    category_field: str
    tag_field: str
    takes_drafts: bool
    takes_private: bool
    paused: bool
    writes_back: bool
    creates_terms: bool
    has_archive: bool = Field(description="All posts have been read once.")
    documents: int
    writes: dict[str, int] = Field(description="How many are in each state.")
    unverified: int = Field(description="Posts whose terms a restore left unverified.")
    succeeded_at: datetime | None
    error: str


class TermChange(BaseModel):
    document: int
    post: int
    taxonomy: str
    origin: str
    added: list[str]
    removed: list[str]


class WaitingChange(TermChange):
    lacking: list[str] = Field(description="Labels that the site has no term for.")


class WriteBackPreview(BaseModel):
    posts: int = Field(description="How many would change.")
    lacking: int = Field(description="How many have a label that the site has no term for.")
    partial: bool = Field(description="There are more than were counted.")
    first: list[WaitingChange]


class WordPressWriteOut(TermChange):
    id: int
    state: str
    error: str
    created_at: datetime


class WritesToUndo(In):
    since: AwareDatetime | None = Field(default=None, description="Left out, all are undone.")


class PostCount(BaseModel):
    posts: int


def _out(site: WordPressSite) -> dict[str, Any]:
    return vars(site) | {
        "name": site.dataset.name,
        "dataset": site.dataset_id,
        "category_field": site.category_field.name,
        "tag_field": site.tag_field.name,
        "documents": status.document_count(site),
        "writes": status.write_counts(site),
        "unverified": status.unverified_count(site),
        "error": site.error,
    }


def _site(request: Call, slug: str, *, starts_job: bool = False) -> WordPressSite:
    if not (site := sites.site_of(project_for(request, slug, Role.ADMIN, starts_job=starts_job))):
        raise Http404
    return site


@router.post("/projects/{slug}/wordpress", response={201: WordPressSiteOut})
def connect_wordpress(request: Call, slug: str, body: NewWordPressSite) -> dict[str, Any]:
    """The worker then reads the archive, and trains on it."""
    project = project_for(request, slug, Role.ADMIN, starts_job=True)
    login = sites.sign_in(body.url, body.username, body.password)
    choices = body.model_dump(exclude={"url", "username", "password"})
    return _out(sites.connect(project, request.auth.user, login, **choices))


@router.get("/projects/{slug}/wordpress", response=WordPressSiteOut)
def get_wordpress(request: Call, slug: str) -> dict[str, Any]:
    return _out(_site(request, slug))


@router.patch("/projects/{slug}/wordpress", response=WordPressSiteOut)
def change_wordpress(request: Call, slug: str, body: WordPressChanges) -> dict[str, Any]:
    """What is left out stays as it is."""
    site = _site(request, slug)
    with about("writes_back"):
        if body.writes_back and not site.writes_back:
            sites.check_may_write(site)
        sites.change_site(site, request.auth.user, **body.given())
    return _out(site)


@router.delete("/projects/{slug}/wordpress", response={204: None})
def disconnect_wordpress(request: Call, slug: str) -> None:
    """The password is erased, and the documents stay."""
    sites.disconnect(_site(request, slug), request.auth.user)


@router.put("/projects/{slug}/wordpress/login", response=WordPressSiteOut)
def change_wordpress_login(request: Call, slug: str, body: WordPressLogin) -> dict[str, Any]:
    site = _site(request, slug, starts_job=True)
    sites.change_login(site, request.auth.user, body.username, body.password)
    return _out(site)


@router.post("/projects/{slug}/wordpress/check", response={202: Started})
def check_wordpress(request: Call, slug: str) -> dict[str, int]:
    """The job's result has the `error`, if there was one. A large site's scan goes on after it."""
    return {"job": check_now(_site(request, slug, starts_job=True)).pk}


@router.post("/projects/{slug}/wordpress/trust", response={202: PostCount})
def trust_wordpress_terms(request: Call, slug: str) -> dict[str, int]:
    """Take the terms that a restore left unverified for people's, so that they train."""
    return {"posts": sites.trust_unverified(_site(request, slug), request.auth.user)}


@router.get("/projects/{slug}/wordpress/preview", response=WriteBackPreview)
def preview_write_back(request: Call, slug: str) -> dict[str, Any]:
    """What write-back would change, as the site was last read."""
    found = differences.preview(_site(request, slug))
    first = [
        {"document": one.row.document_id, "post": one.row.remote_id}
        | {"taxonomy": one.taxonomy, "origin": one.origin}
        | {key: [t.name for t in getattr(one, key)] for key in ("added", "removed", "lacking")}
        for one in found.first
    ]
    return found._asdict() | {"first": first}


@router.get("/projects/{slug}/wordpress/writes", response=Page[WordPressWriteOut])
def list_wordpress_writes(request: Call, slug: str, paging: Paged) -> dict[str, Any]:
    site = _site(request, slug)
    writes, cursor = paging.of(status.listed_writes(site))
    items = [
        vars(write)
        | {"document": write.post.document_id, "post": write.post.remote_id}
        | {"added": added, "removed": removed, "error": write.error}
        for write, _, added, removed in status.logged(site, writes)
    ]
    return {"items": items, "next": cursor}


@router.post("/projects/{slug}/wordpress/undo", response={202: PostCount})
def undo_wordpress_writes(request: Call, slug: str, body: WritesToUndo) -> dict[str, int]:
    """Turns write-back off. A post that was changed in WordPress since is left alone."""
    return {"posts": sites.start_undo(_site(request, slug), request.auth.user, body.since)}
