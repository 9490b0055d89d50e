"""Django's settings. Everything that an operator may change is an NBWEB_* variable."""

import os
from pathlib import Path

from nbweb import environment

CODE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = environment.data_folder()
SECRET_KEY = environment.secret_key(DATA_DIR)
DEBUG = False
PORT = environment.number("PORT", 8000)

ALLOWED_HOSTS = environment.allowed_hosts()
HTTPS = environment.flag("HTTPS")
TRUSTED_PROXIES = environment.networks("TRUSTED_PROXIES", "127.0.0.1 ::1" if HTTPS else "")
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_REDIRECT_EXEMPT = ["^healthz$", "^readyz$"]

INSTALLED_APPS = [
    "classifier",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
]
MIDDLEWARE = [
    "nbweb.proxy.behind_proxy",
    "django.middleware.security.SecurityMiddleware",
    "classifier.api.shortcut.api_shortcut",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "classifier.views.middleware.content_security_policy",
    "classifier.views.submissions.SubmitOnceMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "classifier.views.middleware.SignInRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "classifier.views.middleware.UserErrorMiddleware",
    "classifier.views.middleware.to_nearest_page",
]
ROOT_URLCONF = "nbweb.urls"
API_URLCONF = "nbweb.urls.api"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A checkout has its templates at the top; the wheel has them inside the app.
        "DIRS": [CODE_DIR / "templates"] if (CODE_DIR / "manage.py").exists() else [],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.i18n", "classifier.templatetags.pages"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "classifier.views.navigation.navigation",
            ],
        },
    }
]
FORM_RENDERER = "classifier.forms.renderer.FormRenderer"

DATABASES = {"default": environment.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
BROKER_URL = environment.url(
    "BROKER_URL", "redis://host:6379/0", "redis", "rediss", "amqp", "amqps"
)
CELERY_APP = "nbweb.celery.app"

# Private addresses that feeds, links and webhooks may reach all the same.
ALLOWED_NETWORKS = environment.networks("ALLOWED_NETWORKS")

API_CALLS_A_MINUTE = environment.number("API_CALLS_A_MINUTE", 120_000)
API_JOBS_A_MINUTE = environment.number("API_JOBS_A_MINUTE", 120)
MODEL_CACHE_MB = environment.number("MODEL_CACHE_MB", 256)

STORAGES = {
    "default": environment.storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = DATA_DIR / "files"
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "tmp"
# Where language models are kept once converted to 8 bits: the home folder may be read-only.
os.environ.setdefault("HF_ASSETS_CACHE", str(DATA_DIR / "cache"))
FILE_UPLOAD_PERMISSIONS = 0o600
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

OIDC_ISSUER = environment.text("OIDC_ISSUER")
OIDC_CLIENT_ID = environment.text("OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = environment.text("OIDC_CLIENT_SECRET")
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "projects"
LOGOUT_REDIRECT_URL = "sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}"}
    for name in ("MinimumLengthValidator", "CommonPasswordValidator", "NumericPasswordValidator")
]

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "中文")]
LOCALE_PATHS = [CODE_DIR / "classifier" / "locale"]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
TIME_ZONE = environment.time_zone()

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "classifier.logs.PrivateFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR", "handlers": []}, "waitress.queue": {"level": "ERROR"}},
}
