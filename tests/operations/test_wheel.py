import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from benchmarks.newcomer import walk_through


def test_the_wheel_does_the_main_job_outside_the_checkout(tmp_path):
    builder = WheelBuilder(str(Path(__file__).parent.parent.parent))
    (wheel,) = builder.build(directory=str(tmp_path), versions=["standard"])
    installed = tmp_path / "installed"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(installed)
    walk_through([sys.executable, "-m", "nbweb"], tmp_path, PYTHONPATH=str(installed))
    # Numba keeps its code beside the source that it compiled, so it was the wheel's that ran.
    assert list(installed.rglob("*.nbi"))
