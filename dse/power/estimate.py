"""The energy of a design's operations, from its netlist's activity in samples of real runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from dse.flows.asic.annotations import CellAnnotations
from dse.flows.asic.target import LibertyTarget
from dse.power.circuit import build_circuit
from dse.power.model import NetActivity, PowerModel
from dse.power.netlist_reader import StructuralNetlist
from dse.power.sampling import EVALUATION_BUDGET, Replicate, compute_error_bound, count_cycles, plan_windows
from dse.power.simulator import GROUP_COUNT, NetlistSimulator
from dse.power.tables import load_power_library
from dse.verification.simulation.recording import RtlRecorder

_NJ_PER_FJ = 1e-6


@dataclass(frozen=True)
class Workload:
    """A run of a testbench that repeats one kind of operation."""

    #: Runs the testbench, identically at each call, with the given recorder.
    run_testbench: Callable[[RtlRecorder], object]
    #: Returns `GROUP_COUNT` replicates from a recording that watched `watched_suffixes`.
    find_replicates: Callable[[RtlRecorder], Sequence[Replicate]]
    #: The mean cycles of an operation, and their division among phases if more runs have measured it.
    cycles: float
    cycles_by_phase: Mapping[str, float] = field(default_factory=dict)
    watched_suffixes: Sequence[str] = ()


@dataclass(frozen=True)
class OperationEnergy:
    """The parts of one operation's energy, none of which depends on the clock."""

    cycles_by_phase: Mapping[str, float]
    dynamic_nj_by_phase: Mapping[str, float]
    dynamic_nj_by_unit: Mapping[str, float]
    leakage_mw_by_unit: Mapping[str, float]
    #: The half-width of the 95% confidence interval of the dynamic energy, relative to it.
    relative_error: float

    @property
    def cycles(self) -> float:
        return sum(self.cycles_by_phase.values())

    @property
    def leakage_mw(self) -> float:
        return sum(self.leakage_mw_by_unit.values())

    def compute_nj_by_phase(self, clock_mhz: float) -> dict[str, float]:
        return {
            phase: energy + self.leakage_mw * self.cycles_by_phase[phase] / clock_mhz
            for phase, energy in self.dynamic_nj_by_phase.items()
        }

    def compute_nj_by_unit(self, clock_mhz: float) -> dict[str, float]:
        return {
            unit: energy + self.leakage_mw_by_unit[unit] * self.cycles / clock_mhz
            for unit, energy in self.dynamic_nj_by_unit.items()
        }

    def compute_nj(self, clock_mhz: float) -> float:
        return sum(self.compute_nj_by_phase(clock_mhz).values())


class EnergyEstimator:
    """Measures the netlist that `target` wrote to `netlist_directory`. Can raise `MissingPowerData`."""

    def __init__(self, netlist_directory: Path, target: LibertyTarget) -> None:
        self.netlist = netlist = StructuralNetlist((netlist_directory / "netlist.v").read_text())
        library = load_power_library(target)
        library.require_cells({group.cell for group in netlist.groups})
        interfaces, macros = target.corner_library.cell_interfaces, target.corner_library.macros
        output_pins = {name: interface.outputs for name, interface in interfaces.items()}
        output_pins |= {name: (macro.pins.read_data,) for name, macro in macros.items()}
        self._annotations = CellAnnotations.read_from(netlist_directory)
        self.circuit = build_circuit(netlist, interfaces, macros)
        self.model = PowerModel(
            netlist, self._annotations, output_pins, library.cells, self.circuit.is_clock_net
        )

    def measure_workload(
        self, workload: Workload, budget: float = EVALUATION_BUDGET
    ) -> tuple[OperationEnergy, NetActivity]:
        """Return the energy of one operation of `workload`, and the mean activity of the nets during it.

        `budget` limits the gate evaluations in each lane. Raise `NetlistMismatch` if the netlist is wrong.
        """
        workload.run_testbench(recorder := RtlRecorder(workload.watched_suffixes))
        replicates = workload.find_replicates(recorder)
        batches = plan_windows(replicates, recorder.cycle_count, len(self.circuit.gates), budget)
        boundaries = np.concatenate([(batch.starts, batch.ends) for batch in batches.values()], axis=None)
        workload.run_testbench(recorder := RtlRecorder(snapshot_cycles=boundaries.tolist()))
        simulator = NetlistSimulator(self.circuit, recorder)
        counts = {phase: simulator.count_toggles(batch) for phase, batch in batches.items()}

        cycles_by_phase = _weigh_phases(workload, replicates)
        toggle_rate, duty = np.zeros((2, self.netlist.net_count))
        for phase, cycles in cycles_by_phase.items():
            weight = cycles / workload.cycles / batches[phase].cycle_counts.sum()
            toggle_rate += weight * counts[phase].toggles.sum(axis=1)
            duty += weight * counts[phase].high_cycles
        activity = NetActivity(toggle_rate, np.minimum(duty, 1))
        analysis = self.model.analyze_activity(activity)

        dynamic_nj_by_phase, replicate_nj = {}, np.zeros(GROUP_COUNT)
        for phase, cycles in cycles_by_phase.items():
            sampled_nj = _NJ_PER_FJ * analysis.toggle_energy @ counts[phase].toggles
            sampled_cycles = batches[phase].cycle_counts
            cycle_nj = sampled_nj.sum() / sampled_cycles.sum()
            dynamic_nj_by_phase[phase] = float(cycles * cycle_nj)
            # The linearization of a ratio estimator, which also holds if a replicate lacks the phase.
            residuals = (sampled_nj - cycle_nj * sampled_cycles) / sampled_cycles.mean()
            replicate_nj += cycles * (cycle_nj + residuals)
        return OperationEnergy(
            cycles_by_phase,
            dynamic_nj_by_phase,
            self._sum_by_unit(analysis.cycle_energy * workload.cycles * _NJ_PER_FJ),
            self._sum_by_unit(analysis.leakage),
            compute_error_bound(replicate_nj),
        ), activity

    def _sum_by_unit(self, values: np.ndarray) -> dict[str, float]:
        names, units = self._annotations.unit_names, self._annotations.unit
        sums = np.bincount(units, values)
        return {str(names[unit]): float(sums[unit]) for unit in np.unique(units)}


def _weigh_phases(workload: Workload, replicates: Sequence[Replicate]) -> dict[str, float]:
    """Return the mean cycles of each phase of `replicates`. They absorb a rare phase that none has."""
    observed: dict[str, float] = {}
    for replicate in replicates:
        for phase, intervals in replicate.items():
            observed[phase] = observed.get(phase, 0) + count_cycles(intervals)
    weights = {phase: cycles for phase, cycles in workload.cycles_by_phase.items() if phase in observed}
    weights = weights or observed
    return {phase: cycles * workload.cycles / sum(weights.values()) for phase, cycles in weights.items()}
