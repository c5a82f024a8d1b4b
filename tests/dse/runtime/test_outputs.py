import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dse.errors import InputError
from dse.runtime.ledger import LEDGER_FILE, FileKind
from dse.runtime.outputs import OutputDirectory, OutputFile
from tests.support.crashes import observe_file_operations, read_visible_files


def test_unchanged_output_is_replaced(tmp_path):
    OutputDirectory(tmp_path).write_file("results.csv", "one")
    OutputDirectory(tmp_path).write_file("results.csv", "two")
    assert (tmp_path / "results.csv").read_text() == "two"


@pytest.mark.parametrize("was_written", [False, True])
def test_user_file_or_edit_is_kept_unless_forced(tmp_path, was_written):
    if was_written:
        OutputDirectory(tmp_path).write_file("chosen.toml", "generated")
    (tmp_path / "chosen.toml").write_text("edited")
    with pytest.raises(InputError, match="--force"):
        OutputDirectory(tmp_path).write_file("chosen.toml", "new")
    with pytest.raises(InputError, match="--force"):
        OutputDirectory(tmp_path).remove_files("chosen.toml")
    assert (tmp_path / "chosen.toml").read_text() == "edited"
    OutputDirectory(tmp_path, force=True).write_file("chosen.toml", "new")
    assert (tmp_path / "chosen.toml").read_text() == "new"


@pytest.mark.parametrize("target", ["notes.txt", "missing.txt"])
def test_symlink_in_output_directory_is_user_file_and_is_not_followed(tmp_path, target):
    (tmp_path / "notes.txt").write_text("notes")
    (tmp_path / "results.csv").symlink_to(target)
    with pytest.raises(InputError, match="--force"):
        OutputDirectory(tmp_path).write_file("results.csv", "new")
    OutputDirectory(tmp_path, force=True).write_file("results.csv", "new")
    assert read_visible_files(tmp_path) == {"notes.txt": b"notes", "results.csv": b"new"}


def test_recorded_kind_overrides_file_name(tmp_path):
    OutputFile(tmp_path / "best", FileKind.DESIGN).write_content("design")
    OutputDirectory(tmp_path, kind=FileKind.BUNDLE).write_file("rtl/ecdsa_core.v", "rtl")
    for name, message in {"best": "is a design file", "rtl/ecdsa_core.v": "is a bundle file"}.items():
        with pytest.raises(InputError, match=message):
            OutputFile(tmp_path / name, FileKind.NETLIST, force=True).write_content("netlist")


def test_ledger_of_first_format_is_honoured(tmp_path):
    names = ("results.csv", "chosen.toml", "Makefile")
    for name in names:
        (tmp_path / name).write_text("old")
    (tmp_path / LEDGER_FILE).write_text(
        json.dumps(dict.fromkeys(names, (hashlib.sha256(b"old").hexdigest(),)))
    )
    with pytest.raises(InputError, match="is a results file"):
        OutputFile(tmp_path / "results.csv", FileKind.DESIGN).write_content("new")
    OutputFile(tmp_path / "chosen.toml", FileKind.DESIGN).write_content("new")
    OutputDirectory(tmp_path).write_file("results.csv", "new")
    OutputDirectory(tmp_path, kind=FileKind.BUNDLE).write_file("Makefile", "new")
    assert read_visible_files(tmp_path) == dict.fromkeys(names, b"new")


@pytest.mark.parametrize("text", ["", "[]", '{"results.csv": 7}'])
def test_corrupt_ledger_records_no_file(tmp_path, text):
    OutputDirectory(tmp_path).write_file("results.csv", "old")
    (tmp_path / LEDGER_FILE).write_text(text)
    with pytest.raises(InputError, match="--force"):
        OutputDirectory(tmp_path).write_file("results.csv", "new")


def test_concurrent_writers_keep_all_checksums(tmp_path):
    names = [f"{index}.toml" for index in range(64)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: OutputDirectory(tmp_path).write_file(name, name), names))
    assert OutputDirectory(tmp_path).list_recorded(*names) == names


def test_kill_at_any_step_leaves_one_version_and_needs_no_force(tmp_path):
    def write_version(directory, version):
        OutputDirectory(directory).write_files(dict.fromkeys(names, version), obsolete=["driver/core.c"])

    def copy_state():
        states.append(shutil.copytree(directory, tmp_path / str(len(states))))

    names, directory, states = ("rtl/core.v", "Makefile", "manifest.json"), tmp_path / "core", []
    OutputDirectory(directory).write_files(dict.fromkeys(("driver/core.c", *names), "old"))
    (directory / "rtl/user.v").write_text("user")
    observe_file_operations(lambda: write_version(directory, "new"), copy_state)
    assert len(states) > 6
    for state in states:
        files = read_visible_files(state)
        assert files.pop("rtl/user.v") == b"user"
        assert len(set(files.values())) == 1
        assert "manifest.json" not in files or files.keys() >= set(names)
        write_version(state, "newer")
        assert read_visible_files(state) == {"rtl/user.v": b"user", **dict.fromkeys(names, b"newer")}
        assert [path.name for path in state.rglob(".*")] == [LEDGER_FILE]


def test_full_disk_leaves_old_files(tmp_path, monkeypatch):
    def write_until_full(path, content):
        if content == b"large":
            raise OSError("No space left on device")
        return write_bytes(path, content)

    write_bytes = Path.write_bytes
    OutputDirectory(tmp_path).write_files({"first": "old", "second": "old"})
    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    with pytest.raises(OSError, match="No space"):
        OutputDirectory(tmp_path).write_files({"first": "new", "second": "large"})
    assert read_visible_files(tmp_path) == {"first": b"old", "second": b"old"}
