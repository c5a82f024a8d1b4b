"""The stream engines in configs/cores, at full size."""

import pytest

import dse
from dse.evaluation.elaboration import emit_hardware
from dse.verification.stream_checks import check_stream_engine
from dse.verification.vectors.files import read_vector_files
from dse.verification.vectors.suite import build_core_suite
from tests.support.lint import needs_verilator
from tests.support.shipped_cores import CORES_DIRECTORY, ENGINE_CORES
from tests.support.vector_files import locate_wycheproof_file

V2X_FILES = ("secp256r1_sha256", "brainpoolP256r1_sha256", "brainpoolP384r1_sha384")


def elaborate_shipped_engine(name):
    hardware = dse.load_design(CORES_DIRECTORY / f"{name}.toml").hardware
    return hardware, emit_hardware(hardware)


@pytest.mark.parametrize("names", ENGINE_CORES.items())
def test_engine_has_the_core_of_another_shipped_design(names):
    engine, core = (dse.load_design(CORES_DIRECTORY / f"{name}.toml").hardware for name in names)
    assert engine.drop_wrapper() == core.drop_wrapper()


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("v2x-engine", marks=[pytest.mark.full_size, pytest.mark.xdist_group("v2x-engine")]),
        pytest.param("server", marks=pytest.mark.slow),
    ],
)
def test_shipped_engine_passes_built_in_packets(name):
    report = check_stream_engine(*elaborate_shipped_engine(name))
    assert (report.failures, report.simulated > 25) == ((), True)


@pytest.mark.slow
@needs_verilator
def test_v2x_engine_passes_interleaved_wycheproof_and_crafted_cases():
    hardware, rtl = elaborate_shipped_engine("v2x-engine")
    paths = [locate_wycheproof_file(f"ecdsa_{name}_test.json") for name in V2X_FILES]
    if missing := [path.name for path in paths if not path.exists()]:
        pytest.skip(f"needs {' and '.join(missing)} in $DSE_VECTORS_DIR")
    files = read_vector_files(paths, hardware.curves).values()
    # The core ignores bits of `msg_hash` above N, and no packet can set them.
    crafted = [vector for vector in build_core_suite(hardware.plan) if " of msg_hash[" not in vector.name]
    vectors = [*crafted, *(vector for file in files for vector in file.vectors)]
    report = check_stream_engine(hardware, rtl, vectors, simulator="verilator")
    assert (report.failures, report.simulated > 1000) == ((), True)
