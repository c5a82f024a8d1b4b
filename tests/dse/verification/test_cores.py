"""The designs in configs/cores, on public vectors and the built-in suite."""

import shutil

import pytest

from dse.verification.checks import check_core
from dse.verification.vectors.suite import build_core_suite
from tests.support.shipped_cores import CORES_DIRECTORY, ENGINE_CORES, elaborate_shipped_core
from tests.support.vector_files import CAVP_DIRECTORY, locate_wycheproof_file, read_vectors

PAPER_DESIGN = "paper-mtr-64x64"
OTHER_DESIGNS = sorted({path.stem for path in CORES_DIRECTORY.glob("*.toml")} - {PAPER_DESIGN, *ENGINE_CORES})
WYCHEPROOF = {
    "P-256": ["ecdsa_secp256r1_sha256_test.json", "ecdsa_secp256r1_sha256_p1363_test.json"],
    "secp256k1": ["ecdsa_secp256k1_sha256_p1363_test.json"],
}


def read_wycheproof_vectors(plan):
    if plan.curve.name not in WYCHEPROOF:
        pytest.skip("Wycheproof has no file for this curve")
    return read_unique_vectors(plan, map(locate_wycheproof_file, WYCHEPROOF[plan.curve.name]))


def read_cavp_vectors(plan):
    if not plan.curve.name.startswith("P-"):
        pytest.skip("CAVP has only NIST's curves")
    return read_unique_vectors(
        plan, (CAVP_DIRECTORY / edition / "SigVer.rsp" for edition in ("FIPS_186-2", "FIPS_186-3"))
    )


def read_unique_vectors(plan, files):
    """Return the vectors of `files` without duplicates: Wycheproof has most signatures in both encodings."""
    vectors = [vector for file in files for vector in read_vectors(file, plan.curve)]
    return list({(vector.inputs or vector.name, vector.valid): vector for vector in vectors}.values())


def list_designs(marker):
    """Return every shipped design as a parameter. All but one are run only under `marker`."""
    # The tests of one design share a process, and so its compiled program.
    others = [pytest.param(name, marks=[marker, pytest.mark.xdist_group(name)]) for name in OTHER_DESIGNS]
    return [PAPER_DESIGN, *others]


def assert_shipped_core_passes(name, build_vectors, min_count):
    plan, rtl = elaborate_shipped_core(name)
    report = check_core(plan, rtl, build_vectors(plan))
    assert report.failures == ()
    assert report.simulated >= min_count


@pytest.mark.parametrize("name", list_designs(pytest.mark.full_size))
def test_shipped_core_passes_built_in_suite(name):
    assert_shipped_core_passes(name, build_core_suite, min_count=140)


@pytest.mark.parametrize(
    ("read_public_vectors", "min_count"), [(read_cavp_vectors, 90), (read_wycheproof_vectors, 200)]
)
@pytest.mark.parametrize("name", list_designs(pytest.mark.slow))
def test_shipped_core_passes_public_vectors(name, read_public_vectors, min_count):
    assert_shipped_core_passes(name, read_public_vectors, min_count)


@pytest.mark.slow
@pytest.mark.parametrize("curve", ["P-384", "secp256k1"])
def test_fastest_architecture_passes_on_other_curves(curve):
    bits = {"P-384": 384, "secp256k1": 256}[curve]
    plan, rtl = elaborate_shipped_core(
        "fastest", curve=curve, **{"multiplier.word": f"{bits}x{bits}", "multiplier.tile": f"{bits}x32"}
    )
    report = check_core(plan, rtl)
    assert (report.failures, report.simulated > 140) == ((), True)


@pytest.mark.skipif(not shutil.which("verilator"), reason="needs verilator")
class TestVerilatorStressTestFromRandomState:
    def test_sampled_vectors_pass(self):
        plan, rtl = elaborate_shipped_core(PAPER_DESIGN)
        assert (
            check_core(plan, rtl, build_core_suite(plan)[::6], simulator="verilator", stress_seed=1).failures
            == ()
        )

    @pytest.mark.slow
    @pytest.mark.parametrize("build_vectors", [build_core_suite, read_cavp_vectors, read_wycheproof_vectors])
    def test_all_vectors_pass(self, build_vectors):
        plan, rtl = elaborate_shipped_core(PAPER_DESIGN)
        assert check_core(plan, rtl, build_vectors(plan), simulator="verilator", stress_seed=2).failures == ()
