"""The toggles against Icarus Verilog, sampled energy against whole runs, and the check of the netlist."""

import math
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

import dse
from dse.power.estimate import EnergyEstimator
from dse.power.sampling import count_cycles
from dse.power.simulator import NetlistMismatch
from dse.verification.simulation.recording import RtlRecorder
from dse.verification.vectors.signatures import generate_valid_signatures
from tests.support.asic_bench import needs_icarus
from tests.support.power import replay_in_icarus


@needs_icarus
@pytest.mark.parametrize("fixture", ["toy_core", "toy_multiplier"])
def test_toggles_of_every_net_equal_icarus_vcd(fixture, request, tmp_path):
    measured = request.getfixturevalue(fixture)
    workload = measured.workloads["energy_nj"]
    workload.run_testbench(recorder := RtlRecorder(workload.watched_suffixes))
    # Icarus is slow, so only the first replicate is compared.
    replicate = workload.find_replicates(recorder)[0]
    workload = replace(workload, cycles_by_phase={}, find_replicates=lambda _: [{}] * 7 + [replicate])
    _, activity = measured.estimator.measure_workload(workload, budget=math.inf)

    cycles = np.concatenate([np.arange(*row) for rows in replicate.values() for row in rows])
    netlist = (measured.directory / "netlist.v").read_text()
    verilog = netlist + measured.target.cell_models(netlist)
    trace = replay_in_icarus(measured, verilog, recorder, cycles.max() + 2, 2, tmp_path)
    # A clock pulse belongs to the cycle that it ends.
    is_clock = measured.estimator.circuit.is_clock_net
    expected = np.where(is_clock, trace.toggles[cycles + 1].sum(axis=0), trace.toggles[cycles].sum(axis=0))
    is_known = ~trace.is_unknown[cycles].any(axis=0)

    assert is_known.sum() > 0.99 * len(measured.estimator.netlist.top.nets) - 2
    assert (expected[is_known] > 0).mean() > 0.9
    assert (is_clock & is_known).sum() > 1
    np.testing.assert_allclose((activity.toggle_rate * len(cycles))[is_known], expected[is_known], atol=1e-3)


def test_counted_cycles_are_those_of_the_emulator(toy_core):
    workload = toy_core.workloads["energy_nj"]
    workload.run_testbench(recorder := RtlRecorder(workload.watched_suffixes))
    design = dse.load_design({"curve": "toy-8"})
    requests = generate_valid_signatures(design.hardware.curve, 8)
    assert [
        {phase: count_cycles(intervals) for phase, intervals in replicate.items()}
        for replicate in workload.find_replicates(recorder)
    ] == [design.hardware.plan.run_microcode(request).cycles_by_phase for request in requests]


def test_sampled_energy_is_within_its_bound_of_whole_runs(toy_multiplier):
    estimator, workload = toy_multiplier.estimator, toy_multiplier.workloads["energy_nj"]
    sampled, whole = (estimator.measure_workload(workload, budget)[0] for budget in (0, math.inf))
    assert 0 < abs(sampled.compute_nj(250) / whole.compute_nj(250) - 1) < sampled.relative_error < 0.03


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"\bXOR2_X1\b", "XNOR2_X1", r"the (output|register bit) \S+ of the netlist differs"),
        (r"(assign verif_result = )\w+", r"\g<1>1'b1", r"the output verif_result\[0\] of the netlist"),
        (r"(CLKGATE_X1 .*\.E\()\w+", r"\g<1>1'b1", r"the (output|register bit) \S+ of the netlist differs"),
    ],
)
def test_netlist_that_differs_from_rtl_is_refused(toy_core, tmp_path, pattern, replacement, message):
    directory = shutil.copytree(toy_core.directory, tmp_path / "netlist")
    text, count = re.subn(pattern, replacement, (directory / "netlist.v").read_text(), count=1)
    assert count == 1
    (directory / "netlist.v").write_text(text)
    with pytest.raises(NetlistMismatch, match=message):
        EnergyEstimator(directory, toy_core.target).measure_workload(toy_core.workloads["energy_nj"])
