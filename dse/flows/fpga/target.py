"""An FPGA device as a `Target`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from dse.errors import ToolError, resolve_name
from dse.flows.fingerprint import hash_flow_sources
from dse.flows.fpga import breakdown, nextpnr, synthesis
from dse.flows.fpga.ecp5.family import ECP5
from dse.flows.fpga.family import FpgaFamily
from dse.flows.fpga.harness import add_harness
from dse.flows.fpga.netlist import FpgaNetlist
from dse.flows.target import Implementation, Target
from dse.metrics import ASIC_ONLY_METRICS, METRICS
from dse.rtl.source import Rtl
from dse.runtime.cache import compute_digest

#: The family of each FPGA target, by target name.
FPGA_TARGETS = {name: family for family in (ECP5,) for name in family.devices}

#: The only recipe: a carry-select adder for a wide sum needs more routing than the device has.
_RECIPE = "ripple"
#: The label in messages of each field of `FpgaResources`.
_RESOURCE_LABELS = ("LUTs", "flip-flops", "DSP blocks", "block RAMs")


@dataclass(frozen=True)
class FpgaTarget(Target):
    name: str
    is_model = False
    area_metric = "luts"
    supported_metrics = frozenset(METRICS) - ASIC_ONLY_METRICS

    @property
    def family(self) -> FpgaFamily:
        return FPGA_TARGETS[self.name]

    @property
    def fingerprint(self) -> str:
        return compute_digest(self.name, self.tool_versions, hash_flow_sources("fpga"))

    @property
    def tool_versions(self) -> Mapping[str, str]:
        nextpnr_package = f"yowasp-nextpnr-{self.family.nextpnr.architecture}"
        return {"yosys": version("pyosys"), "nextpnr": version(nextpnr_package)}

    def choose_next_recipe(self, period_ns: float | None, tried: Sequence[Implementation]) -> str | None:
        return None if tried else _RECIPE

    def implement_rtl(self, rtl: Rtl, recipe: str, directory: Path) -> Implementation:
        family, primitives = self.family, self.family.primitives
        netlist = synthesis.map_hard_blocks(rtl, family, directory)
        self._check_capacity(netlist)
        netlist = synthesis.map_logic(netlist, family, directory)
        harness_ffs = add_harness(netlist, primitives)
        self._check_capacity(netlist)

        report = nextpnr.place_and_route(netlist, family.nextpnr, family.devices[self.name], directory)
        counts = zip(_RESOURCE_LABELS, primitives.count_resources(netlist), report.utilization, strict=True)
        for label, synthesized, placed in counts:
            if placed < synthesized:
                message = f"nextpnr kept only {placed} of {synthesized} {label}"
                raise ToolError(message, directory / "nextpnr.log")
        for intermediate_file in directory.glob("*.json"):
            intermediate_file.unlink()

        breakdown.assign_units(rtl, netlist, primitives)
        return Implementation(
            recipe=recipe,
            min_period_ns=round(1000 / report.fmax_mhz, 3),
            luts=report.utilization.luts,
            ffs=report.utilization.ffs - harness_ffs,
            dsps=report.utilization.dsps,
            brams=report.utilization.brams,
            area_by_unit=breakdown.count_luts_by_unit(netlist, primitives),
            critical_path=breakdown.summarize_path(report.critical_path, netlist, primitives),
            conditions={
                "speed_grade": family.nextpnr.speed_grade,
                "seed": "default",
                "goal_mhz": nextpnr.GOAL_MHZ,
                "harness_ffs": harness_ffs,
            },
        )

    def _check_capacity(self, netlist: FpgaNetlist) -> None:
        """Raise `ToolError` if `netlist` needs more of any resource than the device has."""
        usage = self.family.primitives.count_resources(netlist)
        capacity = self.family.devices[self.name].capacity
        excesses = [
            f"{required:,} {label} of its {available:,}"
            for label, required, available in zip(_RESOURCE_LABELS, usage, capacity, strict=True)
            if required > available
        ]
        if excesses:
            raise ToolError(f"does not fit {self.name}: it needs {' and '.join(excesses)}")


def get_fpga_target(name: str) -> FpgaTarget:
    """Return the target `name`, which is a key of `FPGA_TARGETS` in any letter case."""
    return FpgaTarget(resolve_name("FPGA", name, FPGA_TARGETS))
