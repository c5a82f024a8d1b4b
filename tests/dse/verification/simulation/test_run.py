import random
import shutil
import tempfile

import pytest

from dse.errors import InputError
from dse.verification.simulation.build import require_compiler
from dse.verification.simulation.run import ProtocolViolation, run_core, run_unit
from models.ecc.ecdsa import VerifyRequest

RNG = random.Random(0)
REQUESTS = [VerifyRequest(*RNG.randbytes(5)) for _ in range(300)]


def compute_expected_results(plan, requests):
    return [
        (run.verdict, run.cycles, run.cycles_after_input["msg_hash"], {})
        for run in map(plan.run_microcode, requests)
    ]


def test_run_core_returns_verdicts_and_cycles(build_core_rtl, core_plan, simulator):
    results = run_core(
        build_core_rtl(), core_plan.interface, REQUESTS, max_cycles=12, simulator=simulator, jobs=2
    )
    assert results == compute_expected_results(core_plan, REQUESTS)


def test_stress_test_changes_cycles_but_not_verdicts(build_core_rtl, core_plan, simulator):
    results = run_core(
        build_core_rtl(), core_plan.interface, REQUESTS, max_cycles=12, simulator=simulator, stress_seed=1
    )
    assert [run.verdict for run in results] == [
        verdict for verdict, *_ in compute_expected_results(core_plan, REQUESTS)
    ]
    assert max(run.cycles for run in results) > 12


def test_max_cycles_is_exact(build_core_rtl, core_plan):
    with pytest.raises(ProtocolViolation, match="does not rise") as raised:
        run_core(build_core_rtl(), core_plan.interface, REQUESTS, max_cycles=11)
    assert raised.value.index == next(i for i, request in enumerate(REQUESTS) if request.r % 8 == 7)


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("} = pending;", "} = pending | {!busy, 2'b0};", "pub_key_accept is high while the core is idle"),
        ("} = pending;", "} = pending | {busy, 2'b0};", "pub_key is accepted a second time"),
        ("} = pending;", "} = pending & 3'b101;", "msg_hash was not taken"),
        ("} = pending;", "} = accepted;", "_accept depends on an input of the same cycle"),
        ("verif_ready & odd", "(busy | verif_ready) & odd", "verif_result is high while verif_ready is low"),
        (
            "pending <= pending & ~accepted;",
            "pending <= pending & ~accepted; verif_ready <= 0;",
            "is not held",
        ),
    ],
)
def test_protocol_violation_names_the_rule(build_core_rtl, core_plan, old, new, rule):
    with pytest.raises(ProtocolViolation, match=rule):
        run_core(build_core_rtl(old, new), core_plan.interface, REQUESTS, max_cycles=12)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("start && !busy", "start"),
        ("{busy, verif_ready, pending} <= 0", "{verif_ready, pending} <= 0"),
        (
            "if (accepted[0]) remaining <= 3 + msg_sign[10:8];",
            "if (accepted[0]) remaining <= 3 + msg_sign[10:8]; if (accepted[1]) pending[2] <= 0;",
        ),
    ],
    ids=["restarts", "ignores reset", "assumes an input order"],
)
def test_stress_test_finds_faults_that_a_normal_run_misses(build_core_rtl, core_plan, old, new):
    rtl = build_core_rtl(old, new)
    assert run_core(rtl, core_plan.interface, REQUESTS, max_cycles=12) == compute_expected_results(
        core_plan, REQUESTS
    )
    with pytest.raises(ProtocolViolation):
        run_core(rtl, core_plan.interface, REQUESTS, max_cycles=12, stress_seed=1)


def test_oversized_input_raises(build_core_rtl, core_plan):
    with pytest.raises(ValueError, match="does not fit"):
        run_core(build_core_rtl(), core_plan.interface, [VerifyRequest(0, 256, 0, 0, 0)], max_cycles=12)


def test_pipelined_unit_runs_with_and_without_an_issue_interval(build_multiplier_rtl):
    operands = [(RNG.getrandbits(40), RNG.getrandbits(40)) for _ in range(100)]
    for interval in (1, None):
        results = run_unit(build_multiplier_rtl(), operands, bits=40, interval=interval, max_cycles=1)
        assert results == [(a * b, 1) for a, b in operands]


@pytest.mark.skipif(not shutil.which("verilator"), reason="needs verilator")
def test_cell_models_are_simulated_with_a_netlist(build_multiplier_rtl, tmp_path):
    cells = tmp_path / "cells.v"
    cells.write_text("module MUL(input [39:0] A, B, output [79:0] Y); assign Y = A * B; endmodule")
    netlist = build_multiplier_rtl(
        "always @(posedge clk) begin", "wire [79:0] y; MUL m(a, b, y); always @(posedge clk) begin"
    )
    results = run_unit(
        netlist, [(3, 5)], bits=40, interval=1, max_cycles=1, simulator="verilator", models=[cells]
    )
    assert results == [(15, 1)]


def test_missing_compiler_error_names_the_fix(monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", "no-such-compiler -O2")
    with pytest.raises(InputError, match="CXX names no-such-compiler"):
        require_compiler()
    monkeypatch.delenv("CXX")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"apt install g\+\+"):
        require_compiler()


def test_simulators_build_in_a_cache_directory_with_a_space(
    build_multiplier_rtl, simulator, monkeypatch, tmp_path
):
    monkeypatch.setenv("DSE_CACHE_DIR", str(tmp_path / "my cache"))
    results = run_unit(
        build_multiplier_rtl(), [(3, 5)], bits=40, interval=1, max_cycles=1, simulator=simulator
    )
    assert results == [(15, 1)]
    assert any((tmp_path / "my cache").rglob("simulate"))


@pytest.mark.skipif(not shutil.which("verilator"), reason="needs verilator")
def test_temporary_directory_with_a_space_is_reported(build_multiplier_rtl, monkeypatch, tmp_path):
    monkeypatch.setenv("DSE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "my tmp"))
    with pytest.raises(InputError, match="set TMPDIR to a path without spaces"):
        run_unit(build_multiplier_rtl(), [(3, 5)], bits=40, interval=1, max_cycles=1, simulator="verilator")
