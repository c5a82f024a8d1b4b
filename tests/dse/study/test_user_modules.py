"""An extension's imports are part of its version, and are loaded from a snapshot."""

import importlib
import os
import py_compile
import shutil
import sys

import pytest

import dse
from dse.study.user_modules import ENTRY_MODULE, ModuleSource, SnapshotImporter
from tests.support.extensions import isolate_variants, write_extension, write_helper  # noqa: F401


def get_version(design_file):
    (extension,) = dse.load_design(design_file).hardware.extensions
    return extension.version


def is_passing(design):
    return dse.check(design)["built-in vectors"].passed


def run_extension(directory, text, sources=None):
    """Run `text` as an extension file, or else the snapshot `sources`. Return its `call` and snapshot."""
    entry = ModuleSource(str(directory / "variants.py"), f"{text}\nimport sys; sys.extension_call = call")
    importer = SnapshotImporter(sources or {ENTRY_MODULE: entry}, is_sealed=bool(sources))
    importer.run_entry_module()
    return vars(sys).pop("extension_call"), importer.sources


def test_helper_edit_fails_check_that_passed_before(tmp_path):
    design_file, helper = write_extension(tmp_path), tmp_path / "helper.py"
    correct = dse.load_design(design_file)
    assert is_passing(correct)
    # With the same size and modification time, Python would reuse the bytecode.
    py_compile.compile(helper)
    status = helper.stat()
    write_helper(helper, "+")
    os.utime(helper, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not is_passing(design_file)
    assert is_passing(correct)


def test_version_depends_only_on_imported_text(tmp_path):
    version = get_version(write_extension(tmp_path / "first"))
    (tmp_path / "first/unrelated.py").write_text("raise SystemExit")
    assert get_version(tmp_path / "first/design.toml") == version
    assert get_version(write_extension(tmp_path / "second")) == version
    assert get_version(write_extension(tmp_path / "second", operator="+")) != version


@pytest.mark.parametrize(
    ("helper", "statement"),
    [
        ("helper.py", "import helper; combine = helper.combine"),
        ("helper.py", "from .helper import combine"),
        ("helper.py", "import importlib; combine = importlib.import_module('helper').combine"),
        ("helper.py", "combine = __import__('helper').combine"),
        ("models.py", "from models import combine"),
        ("package/__init__.py", "from package import combine"),
        ("package/inner.py", "from package import inner; combine = inner.combine"),
        ("package/inner.py", "from package.forward import combine"),
        ("namespace/a/b.py", "import namespace.a.b; combine = namespace.a.b.combine"),
        ("namespace/a/b.py", "import namespace.a.b as b; combine = b.combine"),
        ("../library/shared.py", "from shared import combine"),
    ],
)
def test_lazy_import_runs_from_snapshot(tmp_path, monkeypatch, helper, statement):
    directory = tmp_path / "user/extension"
    (directory / "package").mkdir(parents=True)
    (directory / "package/__init__.py").touch()
    (directory / "package/forward.py").write_text("from .inner import combine")
    write_helper(directory / helper)
    monkeypatch.syspath_prepend(tmp_path / "user/library")
    call, sources = run_extension(directory, f"def call(): {statement}; return combine(5, 3)")
    write_helper(directory / helper, "+")
    edited_call, _ = run_extension(directory, f"def call(): {statement}; return combine(5, 3)")
    shutil.rmtree(tmp_path / "user")
    remote_call, _ = run_extension(directory, "", sources)
    assert (call(), edited_call(), remote_call()) == (2, 8, 2)


def test_extensions_keep_separate_modules_of_same_name(tmp_path):
    calls, original_path = [], sys.path.copy()
    text = (
        "import pathlib, sys; sys.path.append(str(pathlib.Path(__file__).parent / 'lib'))\n"
        "def call(): import helper; return helper.combine(5, 3)"
    )
    for name, operator in {"first": "-", "second": "*"}.items():
        write_helper(tmp_path / name / "lib/helper.py", operator)
        calls.append(run_extension(tmp_path / name, text)[0])
    assert [call() for call in calls] == [2, 15]
    assert sys.path == original_path
    assert "helper" not in sys.modules


def test_installed_packages_and_toolkit_are_shared(tmp_path):
    text = "def call(): import dse, json, models.errors, numpy; return dse, json, models.errors, numpy"
    call, sources = run_extension(tmp_path, text)
    assert call() == tuple(sys.modules[name] for name in ("dse", "json", "models.errors", "numpy"))
    assert list(sources) == [ENTRY_MODULE]


def test_late_import_of_computed_name_is_rejected(tmp_path, monkeypatch):
    write_helper(tmp_path / "library/shared.py")
    monkeypatch.syspath_prepend(tmp_path / "library")
    call, _ = run_extension(
        tmp_path, "from importlib import import_module\ndef call(name): import_module(name)"
    )
    with pytest.raises(ImportError, match="edits to it cannot be detected"):
        call("shared")


def test_error_in_helper_names_its_file_and_line(tmp_path):
    design_file = write_extension(tmp_path)
    (tmp_path / "variants.py").write_text("import helper")
    (tmp_path / "helper.py").write_text("\n1 / 0")
    with pytest.raises(dse.InputError, match=r"helper\.py, line 2: ZeroDivisionError"):
        dse.load_design(design_file)


def test_variant_imported_by_script_is_sent_by_value(tmp_path, monkeypatch):
    write_extension(tmp_path, "combine = lambda x, y: x + y")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("variants")
    del sys.modules["variants"]
    design = {"kind": "multiplier", "curve": "toy-7", "multiplier.word": "8x8"}
    assert not is_passing({**design, "multiplier.architecture": "quarter-square"})
