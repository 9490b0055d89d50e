"""No second click does harm: a form that comes twice runs once, and gets the same redirect twice.

Django masks the CSRF token anew for each page, so the same token with the same fields is the same
submission. Every form with `{% csrf_token %}` is covered.
"""

import hashlib
import json
from base64 import urlsafe_b64encode
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from classifier.access import View
from classifier.accounts.submissions import claim_submission, finish_submission

REDIRECTS = ("Location", "HX-Redirect")


class Fingerprint:
    """The answer's cookies may hold a session or a secret, so only the same request can read it."""

    def __init__(self, request: HttpRequest) -> None:
        files = [
            (name, file.name, _digest(file))
            for name in request.FILES
            for file in request.FILES.getlist(name)
        ]
        sent = json.dumps([request.get_full_path(), sorted(request.POST.lists()), files])
        digest = salted_hmac("submission", sent, algorithm="sha512").digest()
        self.key = digest[:32].hex()
        self.cipher = Fernet(urlsafe_b64encode(digest[32:]))
        self.browser = request.COOKIES.get(settings.CSRF_COOKIE_NAME)

    def seal(self, response: HttpResponse) -> str | None:
        """Only a redirect is kept. A page in answer to a form means that nothing was changed."""
        headers = {name: response[name] for name in REDIRECTS if name in response}
        if not headers:
            return None
        cookies = [cookie.OutputString() for cookie in response.cookies.values()]
        answer = json.dumps([response.status_code, headers, cookies, self.browser])
        return self.cipher.encrypt(answer.encode()).decode()

    def unseal(self, answer: str) -> HttpResponse:
        status, headers, cookies, browser = json.loads(self.cipher.decrypt(answer))
        response = HttpResponse(status=status, headers=headers)
        if "Location" in headers:
            response = HttpResponseRedirect(headers["Location"], status=status)
        # A browser drops the first answer at the second click, and its cookies with it. No other
        # browser gets them, and signing in changes this cookie once they have arrived.
        if browser == self.browser:
            for cookie in cookies:
                response.cookies.load(cookie)
        return response


class SubmitOnceMiddleware(MiddlewareMixin):
    """Stands before the middleware that sets cookies, so that its answer holds them."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return None
        if getattr(view[0], "changes_nothing", False):
            return None
        fingerprint = Fingerprint(request)
        if answer := claim_submission(fingerprint.key):
            return fingerprint.unseal(answer)
        request.META["nbweb.submission"] = fingerprint
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if fingerprint := request.META.get("nbweb.submission"):
            finish_submission(fingerprint.key, fingerprint.seal(response))
        return response


def changes_nothing(view: View) -> View:
    """For a view that stores nothing, and so should not wait for the database's writer."""
    vars(view)["changes_nothing"] = True
    return view


def _digest(file: Any) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()
