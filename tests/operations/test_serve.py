from urllib.request import urlopen

import psutil

from tests.support.processes import nbweb, serving, wait_for


def running(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def test_killing_the_server_stops_its_workers(transactional_db):
    with serving() as server:
        assert urlopen(server.url + "/healthz").status == 200
        parent = psutil.Process(server.process.pid)
        wait_for(lambda: len(parent.children()) >= 3)
        children = parent.children()
        server.process.kill()
        wait_for(lambda: not running(children), 60)


def test_a_busy_port_is_one_plain_message(transactional_db):
    with serving("--no-worker") as server:
        done = nbweb("serve", "--port", server.url.rpartition(":")[2])
    assert done.returncode == 1
    assert done.stderr.startswith("Cannot listen on 127.0.0.1")
