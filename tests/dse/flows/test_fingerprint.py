import runpy
import shutil
from pathlib import Path

import grimp
import pytest

from dse.flows.fingerprint import hash_flow_sources, list_flow_sources

SOURCE_ROOT = Path(__file__).parents[3]
OTHER_FLOW = {"asic": "fpga", "fpga": "asic"}
#: Modules that a flow may import without hashing, because they compute no metric.
INFRASTRUCTURE = ("dse.errors.", "dse.metrics.", "dse.rtl.source.", "dse.runtime.")

pytestmark = pytest.mark.parametrize("flow", OTHER_FLOW)


@pytest.fixture(name="copied_root")
def copy_sources(tmp_path):
    for package in ("dse/flows", "models"):
        shutil.copytree(SOURCE_ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("*.pyc"))
    return tmp_path


def hash_copy(root, flow):
    """Run the copy of the real module under `root`, so that it hashes the sources there."""
    return runpy.run_path(str(root / "dse/flows/fingerprint.py"))["hash_flow_sources"](flow)


def append_line(path, line="# edited"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        print(line, file=file)


def test_hash_changes_with_edit_at_any_depth(copied_root, flow):
    paths = [
        f"dse/flows/{flow}/target.py",
        f"dse/flows/{flow}/outer/inner/module.py",
        f"dse/flows/{flow}/outer/inner/module.py",
        "dse/flows/sum_extraction.py",
        "models/arithmetic/signed_digits.py",
    ]
    hashes = {hash_copy(copied_root, flow)}
    for path in paths:
        append_line(copied_root / path)
        hashes.add(hash_copy(copied_root, flow))
    assert len(hashes) == 1 + len(paths)


def test_hash_ignores_location_other_flow_and_unused_models(copied_root, flow):
    append_line(copied_root / f"dse/flows/{OTHER_FLOW[flow]}/target.py")
    append_line(copied_root / "models/ecc/curves.py")
    assert hash_copy(copied_root, flow) == hash_flow_sources(flow)


def test_hash_follows_indirect_model_imports(copied_root, flow):
    append_line(copied_root / "models/arithmetic/signed_digits.py", "from models.arithmetic import indirect")
    append_line(copied_root / "models/arithmetic/indirect.py")
    before = hash_copy(copied_root, flow)
    append_line(copied_root / "models/arithmetic/indirect.py")
    assert hash_copy(copied_root, flow) != before


def test_sources_cover_all_imported_modules(flow):
    graph = grimp.build_graph("dse", "generators", "models", cache_dir=None)
    for name in [name for name in graph.modules if f"{name}.".startswith(INFRASTRUCTURE)]:
        graph.remove_module(name)
    imported = graph.find_upstream_modules(f"dse.flows.{flow}", as_package=True)
    hashed = {
        ".".join(path.relative_to(SOURCE_ROOT).with_suffix("").parts).removesuffix(".__init__")
        for path in list_flow_sources(flow)
    }
    assert "models.arithmetic.signed_digits" in imported
    assert imported <= hashed


def test_unknown_flow_is_rejected(flow):
    with pytest.raises(ValueError, match=f"package = '{flow}s' is not a flow"):
        hash_flow_sources(f"{flow}s")
