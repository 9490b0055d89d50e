"""The short form of `benchmarks.faults`. It checks all but the time that recovery takes."""

import os

from benchmarks import faults

ON_SQLITE = [("import", "both"), ("training", "worker"), ("promotion", "web")]
ON_SERVERS = [("import", "postgres"), ("training", "both"), ("tagging", "redis")]


def test_nothing_is_lost():
    spread = bool(os.environ.get("NBWEB_TEST_DATABASE_URL"))
    steps = ON_SERVERS if spread else ON_SQLITE
    tally = faults.run(steps, spread=spread, seed=0, rows=2000, copies=1)
    assert tally.figures["Jobs that failed"] == 0
