import socket
from typing import Any

import waitress
from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from classifier.accounts.links import first_admin_link
from classifier.files.limits import MAX_FILE_BYTES
from classifier.management.base import NbwebCommand, prepare_lasting_process
from classifier.management.workers import THREADS, workers
from classifier.predictions.preloading import warm_in_background


class Command(NbwebCommand):
    help = "Run the web server and a worker together."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets colleagues in.")
        parser.add_argument("--port", type=int, default=settings.PORT)
        parser.add_argument("--no-worker", action="store_true", help="Serve the pages only.")

    def handle(self, *, host: str, port: int, no_worker: bool, **options: Any) -> None:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family)
        except (OSError, OverflowError) as error:
            raise CommandError(
                f"Cannot listen on {host}, port {port}: {error}. Choose another with --port."
            ) from None
        prepare_lasting_process()
        server = waitress.create_server(
            get_wsgi_application(),
            sockets=[listener],
            threads=8,
            connection_limit=500,
            ident="",
            max_request_body_size=MAX_FILE_BYTES + settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
            # The proxy middleware decides whose headers count.
            clear_untrusted_proxy_headers=False,
        )
        self.announce(host, listener.getsockname()[1])
        warm_in_background()
        with workers({} if no_worker else THREADS):
            server.run()

    def announce(self, host: str, port: int) -> None:
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        address = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
        if settings.SECURE_SSL_REDIRECT:
            self.stdout.write(f"nbweb waits for its HTTPS proxy at {address}/")
            address = f"https://{settings.ALLOWED_HOSTS[0].lstrip('.')}"
        self.stdout.write(f"nbweb is at {address}/ with its data in {settings.DATA_DIR}")
        if secret := first_admin_link():
            self.stdout.write("Open this link to create the admin. It works once:")
            self.stdout.write(f"{address}{reverse('link', args=[secret])}")
        self.stdout.flush()
