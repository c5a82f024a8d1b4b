import gzip
import pickle

import pooch
import pytest

from dse.errors import InputError
from dse.flows.asic import liberty_target
from dse.flows.asic.liberty import generic45
from dse.flows.target import Implementation


@pytest.fixture
def liberty_file(tmp_path):
    path = tmp_path / "cells.lib"
    path.write_text(generic45.emit_liberty())
    return path


def test_fingerprint_covers_contents_and_options(liberty_file):
    before = liberty_target([liberty_file]).fingerprint
    assert before == liberty_target("generic45").fingerprint
    assert before != liberty_target([liberty_file], ["XOR*"]).fingerprint
    assert before != liberty_target([liberty_file], wire_load="none").fingerprint
    assert before != liberty_target([liberty_file], corners={"slow": [liberty_file]}).fingerprint
    liberty_file.write_text(liberty_file.read_text().replace("area : 4.256", "area : 4.3"))
    assert before != liberty_target([liberty_file]).fingerprint


def test_pickled_target_needs_no_files(liberty_file):
    target = liberty_target([liberty_file])
    liberty_file.unlink()
    copy = pickle.loads(pickle.dumps(target))
    assert (copy.name, copy.is_model, copy.fingerprint) == ("cells", False, target.fingerprint)
    assert "module CLKGATE_X1" in copy.cell_models()
    assert liberty_target("generic45").is_model


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda text: text[:5000], "cells.lib is not a Liberty file"),
        (lambda text: gzip.compress(text)[:500], "cells.lib is not a Liberty file"),
        (lambda text: text.replace(b"ff (IQ", b"latch (IQ"), "no usable rising-edge flip-flop"),
        (lambda text: text.replace(b"area : 4.256;", b""), "cell FA_X1 has no area"),
        (lambda text: text.replace(b"area : 4.256", b"area : big"), "`area` of cell FA_X1 is not a number"),
        (lambda text: text.replace(b'"1ns"', b'"1 tick"'), "the unit '1 tick'"),
        (lambda text: text.replace(b'index_1 ("0,', b'index_1 ("0, 0.1,'), "size of its template"),
    ],
)
def test_malformed_file_is_rejected(liberty_file, corrupt, message):
    liberty_file.write_bytes(corrupt(liberty_file.read_bytes()))
    with pytest.raises(InputError, match=message):
        liberty_target([liberty_file])


def test_unusable_target_is_rejected(tmp_path):
    with pytest.raises(InputError, match=r"cannot read the Liberty file .*absent\.lib"):
        liberty_target([tmp_path / "absent.lib"])
    with pytest.raises(InputError, match="unknown library 'tsmc3'; use generic45, nangate45"):
        liberty_target("tsmc3")
    with pytest.raises(InputError, match="no usable inverter"):
        liberty_target("generic45", ["INV*"])


def test_pdk_directory_precedes_download(liberty_file, monkeypatch):
    def fail_download(*arguments):
        raise ConnectionError

    monkeypatch.setattr(pooch, "retrieve", fail_download)
    monkeypatch.setenv("DSE_PDK_DIR", str(liberty_file.parent))
    with pytest.raises(InputError, match=r"cannot download .* set DSE_PDK_DIR"):
        liberty_target("nangate45")
    liberty_file.rename(liberty_file.with_name("nangate45_typ.lib"))
    assert liberty_target("nangate45").fingerprint == liberty_target("generic45").fingerprint


@pytest.mark.parametrize(
    ("period", "achieved_periods", "recipes"),
    [
        (None, [1.2], ["fast"]),
        (20, [3.5], ["small"]),
        (4, [5, 3.9], ["small", "4ns"]),
        (1000 / 330, [3.0], ["3.03ns"]),
        (1.25, [1.27, 1.26], ["1.25ns", "fast"]),
        (1.25, [1.9], ["1.25ns"]),
    ],
)
def test_recipe_sequence_follows_clock(period, achieved_periods, recipes):
    target, tried = liberty_target("generic45"), []
    while recipe := target.choose_next_recipe(period, tried):
        tried.append(Implementation(recipe, achieved_periods[len(tried)]))
    assert [result.recipe for result in tried] == recipes


@pytest.mark.parametrize("subdirectory", ["", "ihp-sg13g2"])
def test_named_corners_are_found_flat_or_in_subdirectory(tmp_path, monkeypatch, subdirectory):
    (tmp_path / subdirectory).mkdir(exist_ok=True)
    for corner in ("typ_1p20V_25C", "slow_1p08V_125C"):
        (tmp_path / subdirectory / f"sg13g2_stdcell_{corner}.lib").write_text(generic45.emit_liberty())
    monkeypatch.setenv("DSE_PDK_DIR", str(tmp_path))
    assert [name for name, _ in liberty_target("ihp-sg13g2").corners] == ["", "slow"]
