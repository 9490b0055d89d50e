"""Reading the NBWEB_* variables, and preparing the data folder that they name."""

import ipaddress
import os
import secrets
import zoneinfo
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import platformdirs
import tzlocal
from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks
from django.http.request import split_domain_port


def text(name: str, default: str = "") -> str:
    return os.environ.get(f"NBWEB_{name}", "").strip() or default


def items(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def flag(name: str) -> bool:
    value = text(name, "0").lower()
    if value not in {"1", "true", "yes", "on", "0", "false", "no", "off"}:
        raise ImproperlyConfigured(f"NBWEB_{name} must be 1 or 0, not {value!r}.")
    return value in {"1", "true", "yes", "on"}


def number(name: str, default: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal():
        raise ImproperlyConfigured(f"NBWEB_{name} must be a whole number, not {value!r}.")
    return int(value)


def networks(name: str, default: str = "") -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    try:
        return [ipaddress.ip_network(item, strict=False) for item in items(name) or default.split()]
    except ValueError as error:
        raise ImproperlyConfigured(
            f"NBWEB_{name} must list addresses or ranges such as 10.0.0.0/8: {error}."
        ) from None


def allowed_hosts() -> list[str]:
    hosts = items("ALLOWED_HOSTS")
    if flag("HTTPS") and not hosts:
        raise ImproperlyConfigured("NBWEB_HTTPS needs the site's name in NBWEB_ALLOWED_HOSTS.")
    if any("/" in host or split_domain_port(host)[1] for host in hosts):
        raise ImproperlyConfigured(
            "NBWEB_ALLOWED_HOSTS must list names such as tags.example.com, with no scheme or port."
        )
    # Colleagues reach an office server by any name or address. No link leaves by mail, and
    # every page needs an account, so a forged Host header gains nothing.
    return [*hosts, "localhost", "127.0.0.1", "[::1]"] if hosts else ["*"]


def time_zone() -> str:
    name = text("TIME_ZONE") or tzlocal.get_localzone_name() or "UTC"
    try:
        return zoneinfo.ZoneInfo(name).key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise ImproperlyConfigured(
            f"NBWEB_TIME_ZONE must be a name such as Asia/Shanghai, not {name!r}."
        ) from None


def data_folder() -> Path:
    folder = Path(text("DATA") or platformdirs.user_data_dir("nbweb", appauthor=False))
    folder = folder.expanduser().resolve()
    with _blaming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        for name in ("broker", "cache", "files", "tmp"):
            (folder / name).mkdir(exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    """The one given, or else the folder's. The lock keeps two first starts from making one each."""
    if key := text("SECRET_KEY"):
        if len(key) < 32:
            raise ImproperlyConfigured("NBWEB_SECRET_KEY must have 32 characters or more.")
        return key
    if text("S3_BUCKET"):
        raise ImproperlyConfigured(
            "NBWEB_S3_BUCKET needs NBWEB_SECRET_KEY too, the same on every machine."
        )
    path = folder / "secret_key"
    with _blaming(folder):
        path.touch(mode=0o600)
        with path.open("r+", encoding="ascii") as file:
            locks.lock(file, locks.LOCK_EX)
            key = file.read().strip()
            if not key:
                key = secrets.token_urlsafe(50)
                file.write(key)
    return key


def url(name: str, example: str, *schemes: str) -> str:
    """The message does not repeat the value, which may hold a password."""
    value = text(name)
    try:
        parts = urlsplit(value)
        is_good = parts.scheme in schemes and "://" in value and parts.port != 0
    except ValueError:
        is_good = False
    if value and not is_good:
        raise ImproperlyConfigured(
            f"NBWEB_{name} must look like {example}, with any special character percent-encoded."
        )
    return value


def database(folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / "nbweb.sqlite3",
    }
    example = "postgresql://user:password@host:5432/database"
    if address := url("DATABASE_URL", example, "postgres", "postgresql", "sqlite"):
        config = dict(dj_database_url.parse(address))
    if config["NAME"] in ("", ":memory:"):
        raise ImproperlyConfigured(f"NBWEB_DATABASE_URL must name a database, as in {example}.")
    if "sqlite" in config["ENGINE"]:
        # On macOS, only `fullfsync` gets past the drive's own cache.
        pragmas = ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "cache_size=-32000")
        config["OPTIONS"] = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "; ".join(f"PRAGMA {pragma}" for pragma in pragmas),
        }
    else:
        # So that a server that vanishes without a word is noticed within a minute.
        patience = {"connect_timeout": 5, "keepalives_idle": 15, "keepalives_interval": 5}
        config["OPTIONS"] = patience | {"tcp_user_timeout": 40_000} | config.get("OPTIONS", {})
    return config | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def storage() -> dict[str, Any]:
    if not text("S3_BUCKET"):
        if stray := [
            name for name in os.environ if name.startswith("NBWEB_S3_") and os.environ[name]
        ]:
            raise ImproperlyConfigured(f"{stray[0]} needs NBWEB_S3_BUCKET too.")
        return {"BACKEND": "nbweb.folder.Folder"}
    if not (find_spec("storages") and find_spec("boto3")):
        raise ImproperlyConfigured("NBWEB_S3_BUCKET needs nbweb installed with its [s3] extra.")
    if bool(text("S3_ACCESS_KEY")) != bool(text("S3_SECRET_KEY")):
        raise ImproperlyConfigured(
            "Set both NBWEB_S3_ACCESS_KEY and NBWEB_S3_SECRET_KEY, or neither."
        )
    options = {
        "bucket_name": text("S3_BUCKET"),
        "endpoint_url": url("S3_ENDPOINT", "https://host:9000", "http", "https") or None,
        "region_name": text("S3_REGION", "us-east-1"),
        "access_key": text("S3_ACCESS_KEY") or None,
        "secret_key": text("S3_SECRET_KEY") or None,
        "location": text("S3_PREFIX").strip("/"),
        "addressing_style": "virtual" if flag("S3_VIRTUAL_HOST") else "auto",
    }
    return {"BACKEND": "nbweb.bucket.Bucket", "OPTIONS": options}


@contextmanager
def _blaming(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {folder} cannot be used: {error.strerror}. Set NBWEB_DATA to another."
        ) from None
