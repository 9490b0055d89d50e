"""Reading the NBWEB_* variables, and preparing the data folder that they name."""

import ipaddress
import os
import secrets
import zoneinfo
from pathlib import Path
from typing import Any

import dj_database_url
import platformdirs
import tzlocal
from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks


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


def networks(name: str) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    try:
        return [ipaddress.ip_network(item, strict=False) for item in items(name)]
    except ValueError as error:
        raise ImproperlyConfigured(
            f"NBWEB_{name} must list addresses or ranges such as 10.0.0.0/8: {error}."
        ) from None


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
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        for name in ("broker", "cache", "files", "tmp"):
            (folder / name).mkdir(exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {folder} cannot be used: {error.strerror}. Set NBWEB_DATA to another."
        ) from None
    return folder


def secret_key(folder: Path) -> str:
    """The folder's key. The lock keeps two first starts from making one each."""
    path = folder / "secret_key"
    path.touch(mode=0o600)
    with path.open("r+", encoding="ascii") as file:
        locks.lock(file, locks.LOCK_EX)
        key = file.read().strip()
        if not key:
            key = secrets.token_urlsafe(50)
            file.write(key)
    return key


def database(folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / "nbweb.sqlite3",
    }
    if url := text("DATABASE_URL"):
        if not url.startswith(("postgres://", "postgresql://", "sqlite://")):
            raise ImproperlyConfigured(
                "NBWEB_DATABASE_URL must look like postgresql://user:password@host/database."
            )
        config = dict(dj_database_url.parse(url))
    if "sqlite" in config["ENGINE"]:
        config["OPTIONS"] = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-32000",
        }
    return config | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
