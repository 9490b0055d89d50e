"""A newcomer's first minutes with an installed nbweb, and its restart beside Label Studio's.

python -m benchmarks.newcomer PATH/TO/nbweb     from an empty folder to the sample's report
python -m benchmarks.newcomer restart           needs NBWEB_LABEL_STUDIO
"""

import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness.deployment import NBWEB
from benchmarks.harness.label_studio import label_studio
from benchmarks.harness.servers import until
from benchmarks.harness.web import Server, free_port, serving

PASSWORD = "a long first password"


@contextmanager
def started(command: Sequence[str], folder: Path, **variables: str) -> Iterator[Server]:
    port = free_port()
    own = {"NBWEB_DATA": str(folder / "data"), "NBWEB_DATABASE_URL": "", "NBWEB_BROKER_URL": ""}
    command = [*command, "serve", "--port", str(port)]
    with serving(
        command, own | {"PYTHONPATH": ""} | variables, port, folder, "/sign-in/"
    ) as server:
        yield server


def walk_through(command: Sequence[str], folder: Path, **variables: str) -> Mapping[str, float]:
    """Raises unless templates, styles, translations, the sample and the worker all work."""
    start = time.perf_counter()
    with started(command, folder, **variables) as server:
        first_page = time.perf_counter()
        link = re.search(r"/welcome/\S+", (folder / "server.log").read_text())[0]
        server.request("GET", link)
        server.submit(link, username="admin", password1=PASSWORD, password2=PASSWORD)
        server.headers["Accept-Language"] = "zh-CN"
        path = server.submit("/sample/")

        def report() -> str | None:
            nonlocal path
            reply = server.request("GET", path)
            path = reply.headers.get("Location", path)
            assert b"notice error" not in reply.body, reply.body.decode()
            time.sleep(0.1)
            return reply.body.decode() if "/versions/" in path else None

        page = until(report)
        end = time.perf_counter()
        assert "混淆矩阵" in page
        assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page)
        assert assets and all(server.request("GET", asset).body for asset in assets)
    return {"To the first page": first_page - start, "From there to the report": end - first_page}


def restart() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        walk_through(NBWEB, folder)
        peers = {
            "nbweb": (lambda: started(NBWEB, folder), "/sign-in/"),
            "Label Studio": (lambda: label_studio(folder / "peer"), "/user/login/"),
        }
        runs: dict[str, list[tuple[float, float]]] = {name: [] for name in peers}
        # The first round makes the peer's database, and is not counted.
        for name, (start, page) in [*peers.items()] * 4:
            began = time.perf_counter()
            with start() as server:
                server.request("GET", page)
                runs[name].append((time.perf_counter() - began, server.cpu_seconds()))
    print("| Restart to the first page | Seconds | CPU seconds, all processes |\n|---|--:|--:|")
    for name, times in runs.items():
        wall, cpu = map(statistics.median, zip(*times[1:], strict=True))
        print(f"| {name} | {wall:.1f} | {cpu:.1f} |")


def main() -> None:
    if sys.argv[1:] == ["restart"]:
        restart()
        return
    with tempfile.TemporaryDirectory() as folder:
        times = walk_through([str(Path(sys.argv[1]).absolute())], Path(folder))
    print("| | Seconds |\n|---|--:|")
    for step, seconds in times.items():
        print(f"| {step} | {seconds:.1f} |")


if __name__ == "__main__":
    main()
