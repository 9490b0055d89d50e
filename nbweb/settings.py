"""Django's settings. Everything that an operator may change is an NBWEB_* variable."""

from pathlib import Path

from nbweb import environment

CODE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = environment.data_folder()
SECRET_KEY = environment.text("SECRET_KEY") or environment.secret_key(DATA_DIR)
DEBUG = False
PORT = environment.number("PORT", 8000)

# Colleagues reach an office server by any name or address. No link leaves by mail, and
# every page needs an account, so a forged Host header gains nothing.
ALLOWED_HOSTS = environment.items("ALLOWED_HOSTS") or ["*"]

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
    "django.middleware.security.SecurityMiddleware",
    "classifier.api.shortcut.api_shortcut",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "classifier.views.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "classifier.views.middleware.UserErrorMiddleware",
]
ROOT_URLCONF = "nbweb.urls"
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
BROKER_URL = environment.text("BROKER_URL")
CELERY_APP = "nbweb.celery.app"

# Private addresses that feeds, links and webhooks may reach all the same.
ALLOWED_NETWORKS = environment.networks("ALLOWED_NETWORKS")

API_CALLS_A_MINUTE = environment.number("API_CALLS_A_MINUTE", 120_000)
API_JOBS_A_MINUTE = environment.number("API_JOBS_A_MINUTE", 120)
MODEL_CACHE_MB = environment.number("MODEL_CACHE_MB", 256)

MEDIA_ROOT = DATA_DIR / "files"
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "tmp"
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
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
