"""The energy step of a measurement, and its figures at a clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from dse.evaluation.jobs import read_rtl
from dse.evaluation.profiling import Profile
from dse.evaluation.workloads import list_workloads
from dse.flows.asic.target import LibertyTarget
from dse.metrics import ENERGY
from dse.power.estimate import EnergyEstimator, OperationEnergy
from dse.power.model import NetActivity
from dse.power.netlist_reader import StructuralNetlist
from dse.power.saif import format_saif
from dse.power.simulator import NetlistMismatch
from dse.power.tables import MissingPowerData
from dse.results.record import ResultRecord, ResultStatus
from dse.study.hardware import CoreHardware, HardwareConfig

_ACTIVITY_FILE = "activity.npy"


@dataclass(frozen=True)
class EnergyReport:
    """The energy of one netlist, for any clock."""

    #: By the key of the energy metric.
    operations: Mapping[str, OperationEnergy] = field(default_factory=dict)
    #: How the netlist differs from its RTL, or what the library lacks. Either leaves `operations` empty.
    mismatch: str | None = None
    missing_data: str | None = None
    #: The toggles of the output ports during the operation of `ENERGY`.
    output_toggles: float = 0


def estimate_energy(
    directory: Path,
    hardware: HardwareConfig,
    rtl_directory: Path,
    netlist_directory: Path,
    target: LibertyTarget,
    profile: Profile,
) -> EnergyReport:
    """Return the energy of the netlist in `netlist_directory`, and save its activity in `directory`."""
    operations, output_toggles = {}, 0.0
    try:
        estimator = EnergyEstimator(netlist_directory, target)
        for key, workload in list_workloads(hardware, read_rtl(rtl_directory, hardware), profile).items():
            operations[key], activity = estimator.measure_workload(workload)
            if key == ENERGY:
                output_rates = activity.toggle_rate[list(estimator.netlist.top.outputs.values())]
                output_toggles = float(output_rates.sum()) * workload.cycles
                np.save(
                    directory / _ACTIVITY_FILE, np.array([activity.toggle_rate, activity.duty], np.float32)
                )
    except MissingPowerData as error:
        return EnergyReport(missing_data=str(error))
    except NetlistMismatch as error:
        return EnergyReport(mismatch=str(error))
    return EnergyReport(operations, output_toggles=output_toggles)


def add_energy_figures(record: ResultRecord, report: EnergyReport) -> ResultRecord:
    """Return `record` with the figures of `report` at its clock, or without any if the netlist is wrong."""
    if report.mismatch:
        status = ResultStatus.FAILS_SIMULATION
        return ResultRecord(record.design, status, report.mismatch, provenance=record.provenance)
    if report.missing_data:
        return replace(record, energy_note=report.missing_data)
    clock_mhz, main = record.metrics["clock_mhz"], report.operations[ENERGY]
    metrics = {key: operation.compute_nj(clock_mhz) for key, operation in report.operations.items()}
    metrics |= {"power_mw": metrics[ENERGY] * clock_mhz / main.cycles, "leakage_mw": main.leakage_mw}
    has_phases = isinstance(record.design.hardware, CoreHardware)
    return replace(
        record,
        metrics={**record.metrics, **{key: float(f"{value:.7g}") for key, value in metrics.items()}},
        output_toggles=report.output_toggles,
        energy_by_unit=main.compute_nj_by_unit(clock_mhz),
        energy_by_phase=main.compute_nj_by_phase(clock_mhz) if has_phases else {},
        energy_error=float(
            f"{max(operation.relative_error for operation in report.operations.values()):.2g}"
        ),
    )


def emit_saif(energy_directory: Path, netlist_directory: Path, clock_mhz: float) -> str:
    """Return the activity that `estimate_energy` saved in `energy_directory`, as SAIF at `clock_mhz`."""
    netlist = StructuralNetlist((netlist_directory / "netlist.v").read_text())
    activity = NetActivity(*np.load(energy_directory / _ACTIVITY_FILE).astype(float))
    return "".join(format_saif(netlist, activity, clock_mhz))
