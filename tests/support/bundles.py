"""Bundles that need no synthesis, because their metrics are fixed test data."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import dse
from dse.evaluation.elaboration import emit_hardware
from dse.export.bundle import Bundle, MappedNetlist, write_bundle
from dse.export.structure import describe_core
from dse.verification.simulation.testbench_vectors import format_testbench_vectors

CORES = Path(__file__).parents[2] / "configs/cores"
TOY_DESIGN = {"curve": "toy-10", "multiplier.word": "10x10"}
#: A toy core with every port.
ALL_PORTS_DESIGN = {
    "curve": str(Path(__file__).with_name("toy.toml")),
    "multiplier.word": "12x12",
    **{f"core.{key}": True for key in ("signing", "key_derivation", "compressed_keys", "implicit_keys")},
    "core.nonce": "external",
}
#: The same with the default defences of signing, which take twenty times the cycles.
DEFENDED_DESIGN = {**ALL_PORTS_DESIGN, "core.nonce": "hedged"}
HASH_KEYS = {"bus": "apb", "engine.hash": True}
WORD_SERIAL_DESIGN = {"curve": "toy-10", "multiplier.architecture": "word-serial", "multiplier.word": "6x6"}
KEY_CACHE_DESIGN = {**TOY_DESIGN, "core.method": "comb", "core.teeth": 2, "core.known_keys": 2}
STUB_NETLIST = MappedNetlist("module ecdsa_core(clk);\nendmodule\n", "module INV(A, Y);\nendmodule\n")
FUSESOC = str(Path(sys.executable).with_name("fusesoc"))


def require_programs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


@cache
def _build_cached_bundle(design):
    row = {
        "clock_mhz": 250.0,
        "area_kge": 61.25,
        "clock_gates": 12,
        "model_library": True,
        "conditions": None,
        "area_by_unit": None,
    }
    row["cycles_worst"] = design.hardware.plan.cycles_worst
    return Bundle(
        design,
        emit_hardware(design.hardware),
        describe_core(design.hardware.plan),
        format_testbench_vectors(design.hardware),
        row,
        {"abc": "1.01"},
    )


def build_test_bundle(source, **overrides):
    return _build_cached_bundle(
        dse.load_design(CORES / f"{source}.toml" if isinstance(source, str) else source, overrides)
    )


def export_test_bundle(directory, source, name=None, **overrides):
    write_bundle(build_test_bundle(source, **overrides)._replace(name=name), directory)
    return directory


def run_command(directory, *command):
    """Run `command` in `directory`, and return its output followed by its exit status."""
    process = subprocess.run(
        command, cwd=directory, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return f"{process.stdout}\nstatus {process.returncode}"
