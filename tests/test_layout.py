"""What import-linter does not hold: the size of a folder, and circles within a feature."""

from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parent.parent


def test_no_folder_holds_more_than_twenty_modules():
    tops = "classifier", "nbweb", "tests", "benchmarks"
    modules = [path for top in tops for path in (ROOT / top).rglob("[!_]*.py")]
    sizes = Counter(path.parent for path in modules if path.parent.name != "migrations")
    assert {folder: size for folder, size in sizes.items() if size > 20} == {}


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("classifier", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) > 100
