"""Calls to WordPress's REST API. Only this module handles the password in the clear."""

import json
import re
from base64 import urlsafe_b64encode
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from ipaddress import ip_address
from typing import Annotated, Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

import urllib3
from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac
from pydantic import AliasPath, BaseModel, Field, TypeAdapter, ValidationError

from classifier.bulk import batches
from classifier.errors import UserError, gettext_noop
from classifier.files.text import unescape
from classifier.integrations import outbound
from classifier.models import WordPressSite

T = TypeVar("T")
Id = Annotated[int, Field(ge=0, lt=2**63)]

# The most that WordPress gives at once.
PAGE_SIZE = 100
STATUSES = "publish,future,draft,pending,private,trash"
# Raw fields spare the site its filters, which cost more than the rest of a request.
SUMMARY = "id,status,modified_gmt,content.protected,categories,tags"
WHOLE = f"{SUMMARY},date_gmt,link,guid.raw,author,title.raw,content.raw"
_PAGE_OF_THE_SITE = re.compile(r"/(wp-admin|wp-json|wp-login\.php|index\.php)(/.*)?$")


class RemotePost(BaseModel):
    id: Id
    status: str
    modified_gmt: str | None
    protected: bool = Field(validation_alias=AliasPath("content", "protected"))
    categories: list[Id] = []
    tags: list[Id] = []
    date_gmt: str | None = None
    link: str = ""
    guid: str = Field(default="", validation_alias=AliasPath("guid", "raw"))
    author: Id = 0
    title: str = Field(default="", validation_alias=AliasPath("title", "raw"))
    content: str = Field(default="", validation_alias=AliasPath("content", "raw"))
    links: dict[str, Any] = Field(default={}, validation_alias="_links")

    @property
    def terms(self) -> dict[str, list[int]]:
        return {"categories": sorted(self.categories), "tags": sorted(self.tags)}

    @property
    def saved_at(self) -> datetime | None:
        return _time(self.modified_gmt)

    @property
    def dated_at(self) -> datetime | None:
        return _time(self.date_gmt)

    @property
    def saves_unfiltered(self) -> bool:
        """Without `unfiltered_html`, any save makes WordPress strip embeds and scripts."""
        return "wp:action-unfiltered-html" in self.links

    @property
    def is_due(self) -> bool:
        """Any save publishes a scheduled post from a minute before its time. Clocks differ too."""
        soon = datetime.now(UTC) + timedelta(minutes=5)
        return self.status == "future" and (self.dated_at or soon) <= soon


def _time(text: str | None) -> datetime | None:
    with suppress(ValueError):
        time = datetime.fromisoformat(text or "").replace(tzinfo=UTC)
        return time if 1 < time.year < 9999 else None
    return None


class Saved(NamedTuple):
    # The post's terms in the instant before, where the site can tell.
    before: dict[str, list[int]] | None
    post: RemotePost


class Named(BaseModel):
    """A term or a user."""

    id: Id
    name: str
    parent: Id = 0
    description: str = ""


class _Index(BaseModel):
    name: str
    home: str = ""
    namespaces: list[str]
    authentication: dict[str, Any] | list[Any]


class _Account(BaseModel):
    capabilities: dict[str, Any]


class _Problem(BaseModel):
    code: str = Field(default="", pattern=r"^[a-z_]{1,60}$")
    term_id: Id | None = Field(default=None, validation_alias=AliasPath("data", "term_id"))


class _Answer(BaseModel):
    status: int
    body: Any


class _Batch(BaseModel):
    failed: str = ""
    responses: tuple[_Answer | None, _Answer | None]


class Page(NamedTuple, Generic[T]):
    items: list[T]
    # How many were asked for. A plug-in may hide some.
    size: int
    total: int


class Refused(UserError):
    """The site answered with an error status. Its own words are left out: they may quote us."""

    def __init__(self, reply: outbound.Reply) -> None:
        self.status, self.retry_after, self.problem = reply.status, reply.retry_after, _Problem()
        with suppress(ValidationError):
            self.problem = _Problem.model_validate_json(reply.content.removeprefix(BOM_UTF8))
        if reply.status == 401:
            template = gettext_noop(
                "%(host)s did not accept the user name and application password. If both are "
                "right, its web server may be dropping the Authorization header."
            )
        elif 300 <= reply.status < 400:
            template = gettext_noop(
                "%(host)s redirects to another address, and the password is never sent on."
            )
        else:
            template = gettext_noop("%(host)s answered with HTTP status %(status)s.")
        status = f"{reply.status} ({self.problem.code})" if self.problem.code else reply.status
        super().__init__(template, host=outbound.checked_url(reply.url).host or "", status=status)

    @property
    def concerns_the_site(self) -> bool:
        """And not just the post or the term that was asked for."""
        return self.status in (401, 408, 429) or not 400 <= self.status <= 500


def seal(password: str) -> str:
    """With the secret key, which no backup holds."""
    return _cipher().encrypt(password.encode()).decode()


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("wordpress", "", algorithm="sha256").digest()))


def discover(address: str) -> tuple[str, str]:
    """The site's address and name. It asks with no password, so it may follow redirects."""
    given = outbound.checked_url(address if "://" in address else f"https://{address}")
    reply = _ask_for_index(given)
    if "rest_route" not in reply.url:
        # A redirect has dropped the query.
        reply = _ask_for_index(outbound.checked_url(reply.url))
    found = outbound.checked_url(reply.url)
    upgraded = (given.scheme, found.scheme, found.port) == ("http", "https", None)
    if found.host != given.host or not (upgraded or _origin(found) == _origin(given)):
        template = gettext_noop("That address leads to %(url)s. If that is your site, give that.")
        raise UserError(template, url=_home(found))
    host = found.host or ""
    addresses = outbound.allowed_addresses(host.strip("[]")) if found.scheme == "http" else []
    if any(ip_address(one).is_global for one in addresses):
        raise UserError(gettext_noop("Give an https:// address, so that the password is secret."))
    if reply.status in (401, 403):
        # A plug-in keeps the API from strangers.
        return _home(found), host
    if reply.status != 404:
        reply.require_success()
    index = _parsed(_Index, reply)
    if "application-passwords" not in index.authentication:
        template = gettext_noop(
            "%(host)s does not take application passwords. They need WordPress 5.6 or later and "
            "https, and a security plug-in may turn them off."
        )
        raise UserError(template, host=host)
    # The address of a post or a section answers too, but only until its permalink changes.
    home = index.home.rstrip("/")
    is_above = _home(found).startswith(f"{home}/") and home.startswith(
        _home(found._replace(path=""))
    )
    return home if is_above else _home(found), index.name or host


def _ask_for_index(url: urllib3.util.Url) -> outbound.Reply:
    return outbound.request(f"{_home(url)}/?rest_route=/&_fields={','.join(_Index.model_fields)}")


def _origin(url: urllib3.util.Url) -> tuple[str, int]:
    return url.scheme or "", url.port or (443 if url.scheme == "https" else 80)


def _home(url: urllib3.util.Url) -> str:
    path = _PAGE_OF_THE_SITE.sub("", url.path or "").rstrip("/")
    return url._replace(auth=None, path=path, query=None, fragment=None).url


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _parsed(shape: type[T], reply: outbound.Reply) -> T:
    try:
        return _adapter(shape).validate_json(reply.content.removeprefix(BOM_UTF8))  # type: ignore[arg-type]
    except ValidationError:
        template = gettext_noop(
            "%(host)s did not answer as WordPress does. Check the address, and that no plug-in "
            "or firewall blocks its REST API."
        )
        raise UserError(template, host=outbound.checked_url(reply.url).host or "") from None


class Client:
    """It touches no database, so another thread may use it."""

    def __init__(self, site: WordPressSite) -> None:
        try:
            password = _cipher().decrypt(site.sealed_password).decode()
        except InvalidToken:
            template = gettext_noop(
                "The password was saved by another installation of nbweb. Enter it again."
            )
            raise UserError(template) from None
        self._url, self._takes_batches = site.url, True
        self._authors: dict[int, str] = {}
        self._headers = urllib3.make_headers(
            basic_auth=f"{site.username}:{password}".encode().decode("latin-1")
        ) | {"Content-Type": "application/json"}

    def may_edit_every_post(self) -> bool:
        account = _parsed(_Account, self._call("users/me", _fields="capabilities"))
        return bool(account.capabilities.get("edit_others_posts"))

    def post(self, post_id: int) -> RemotePost | None:
        try:
            return _parsed(RemotePost, self._call(f"posts/{post_id}", _fields=f"{WHOLE},_links"))
        except Refused as refusal:
            if refusal.problem.code == "rest_post_invalid_id":
                return None
            raise

    def posts(self, offset: int, fields: str = SUMMARY, **query: str) -> Page[RemotePost]:
        """Fewer at once where the site's memory or our limits do not allow a whole page."""

        def page(size: int) -> Page[RemotePost]:
            asked = {"status": STATUSES, "orderby": "id", "order": "asc"} | query
            reply = self._call("posts", offset=offset, per_page=size, _fields=fields, **asked)
            return Page(_parsed(list[RemotePost], reply), size, _total(reply))

        for size in (PAGE_SIZE, 10):
            try:
                return page(size)
            except outbound.TooMuch:
                continue
            except Refused as refusal:
                if refusal.status != 500:
                    raise
        return page(1)

    def whole_posts(self, ids: Iterable[int]) -> list[RemotePost]:
        found = []
        for batch in batches(sorted(ids), PAGE_SIZE):
            while batch:
                page = self.posts(0, WHOLE, include=_listed(batch))
                found += page.items
                last = max((post.id for post in page.items), default=0)
                batch = [pk for pk in batch if pk > last] if page.total > page.size and last else []
        return found

    def terms(self, taxonomy: str, offset: int) -> Page[Named]:
        # Categories can only be asked for by the page.
        place = (
            {"page": offset // PAGE_SIZE + 1} if taxonomy == "categories" else {"offset": offset}
        )
        reply = self._named(taxonomy, **place)
        return Page(_parsed(list[Named], reply), PAGE_SIZE, _total(reply))

    def named(self, route: str, ids: Iterable[int]) -> list[Named]:
        replies = (self._named(route, include=_listed(some)) for some in batches(ids, PAGE_SIZE))
        return [one for reply in replies for one in _parsed(list[Named], reply)]

    def authors(self, ids: set[int]) -> dict[int, str]:
        """Their names, each asked for once."""
        try:
            users = self.named("users", ids - self._authors.keys())
        except Refused as refusal:
            # Security plug-ins often close this route.
            if refusal.status not in (401, 403, 404):
                raise
            users = []
        found = {user.id: unescape(user.name) for user in users}
        self._authors = dict.fromkeys(ids, "") | self._authors | found
        return self._authors

    def set_terms(self, post_id: int, terms: Mapping[str, list[int]]) -> Saved:
        """A batch cannot read, but a save of nothing answers with the terms that the post has."""
        if self._takes_batches:
            path = f"/wp/v2/posts/{post_id}?_fields={SUMMARY}"
            if replies := self._batch({"path": path}, {"path": path, "body": terms}):
                before, after = replies
                if after.status != 200:
                    raise Refused(after)
                seen = _parsed(RemotePost, before).terms if before.status == 200 else None
                return Saved(seen, _parsed(RemotePost, after))
            self._takes_batches = False
        reply = self._call(f"posts/{post_id}", terms, _fields=SUMMARY)
        return Saved(None, _parsed(RemotePost, reply))

    def _batch(self, *requests: Mapping[str, Any]) -> list[outbound.Reply]:
        """None of them runs before WordPress 5.9, or where a firewall blocks batches."""
        body = {"validation": "require-all-validate", "requests": requests}
        try:
            reply = self._call("", body, rest_route="/batch/v1")
        except Refused as refusal:
            if refusal.status in (401, 403, 404, 405, 406):
                return []
            raise
        batch = _parsed(_Batch, reply)
        return [
            replace(reply, status=answer.status, content=json.dumps(answer.body).encode())
            for answer in batch.responses
            if answer and not batch.failed
        ]

    def create_term(self, taxonomy: str, name: str, parent: int) -> Named:
        """Or find it, if the site has it already."""
        body = {"name": name} | ({"parent": parent} if parent else {})
        try:
            return _parsed(Named, self._call(taxonomy, body))
        except Refused as refusal:
            existing = refusal.problem.term_id
            if existing and (found := self.named(taxonomy, [existing])):
                return found[0]
            raise

    def _named(self, route: str, **query: Any) -> outbound.Reply:
        query |= {"context": "view", "orderby": "id", "_fields": ",".join(Named.model_fields)}
        return self._call(route, per_page=PAGE_SIZE, **query)

    def _call(
        self, route: str, body: Mapping[str, Any] | None = None, /, **query: Any
    ) -> outbound.Reply:
        # `rest_route` works with every setting of permalinks, unlike /wp-json/.
        query = {"rest_route": f"/wp/v2/{route}", "context": "edit"} | query
        url = f"{self._url}/?{urlencode(query, safe='/,')}"
        reply = outbound.call(url, self._headers, json.dumps(body).encode() if body else None)
        if not 200 <= reply.status < 300:
            raise Refused(reply)
        return reply


def _listed(ids: Iterable[int]) -> str:
    return ",".join(map(str, ids))


def _total(reply: outbound.Reply) -> int:
    total = reply.headers.get("X-WP-Total", "")
    if not re.fullmatch(r"[0-9]{1,9}", total):
        template = gettext_noop("%(host)s leaves out the X-WP-Total header, which paging needs.")
        raise UserError(template, host=outbound.checked_url(reply.url).host or "")
    return int(total)
