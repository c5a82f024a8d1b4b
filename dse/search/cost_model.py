"""Estimates a core's area, period, cycles and energy from its measured units and its program's profile."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from dse.evaluation.profiling import Profile
from dse.evaluation.stream_rates import list_request_cycles
from dse.metrics import ENERGY
from dse.results.record import ResultRecord
from dse.search.energy_model import SQUARER_RATIO, estimate_dynamic_energy, get_field_bits
from dse.search.library_costs import CellEnergies, MacroCosts
from dse.search.wrapper_model import count_wrapper_resources
from dse.study.curves import split_curve_setting
from dse.study.design import Design
from dse.study.hardware import CoreHardware, UnitHardware, require_core
from generators.plan.engine_plan import HashPlan

#: The measured units of a core, by kind.
type UnitRecords = Mapping[str, ResultRecord]

#: The cost of one item of a core's inventory, by area metric: kGE and LUTs.
_ITEM_COSTS: Mapping[str, Mapping[str, float]] = {
    item: {"area_kge": gate_equivalents / 1000, "luts": luts}
    for item, gate_equivalents, luts in (
        ("register_bits", 6.0, 0.1),
        ("multiplexer_bits", 1.2, 0.4),
        ("adder_bits", 7.0, 1.0),
        ("mod_n_bits", 7.0, 1.0),
        ("table_bits", 0.3, 0.03),
        ("microcode_bits", 0.09, 0.03),
        ("sequencers", 1000.0, 0.0),
        ("input_selection_bits", 6.6, 0.0),
        ("key_store_bits", 7.0, 0.0),
        # A library's macros are counted by their own area, and an FPGA has block RAM.
        ("sram_bits", 0.0, 0.0),
        ("key_sram_bits", 0.0, 0.0),
        ("step_words", 4.0, 0.5),
        ("generator_bits", 7.7, 0.9),
        ("buffer_bits", 6.0, 0.1),
        ("output_bits", 1.2, 0.4),
        ("register_blocks", 700.0, 150.0),
        ("queues", 830.0, 80.0),
        ("parsers", 1150.0, 200.0),
    )
}
#: The FPGA resources that are estimated from the units alone.
_UNIT_RESOURCES = ("ffs", "dsps", "brams")
#: In a core, operand multiplexers lengthen the paths into its units by this factor.
_PERIOD_MARGIN = 1.05


@dataclass(frozen=True)
class CoreEstimate:
    design: Design
    profile: Profile
    #: The area of each unit and each item of the inventory, in kGE or LUTs.
    area_by_part: Mapping[str, float]
    #: `min_period_ns`, and the area and leakage on an ASIC or the resources on an FPGA.
    metrics: Mapping[str, float]
    #: The period of the slowest unit.
    unit_period_ns: float
    #: The dynamic nJ of one verification in each part. It is empty if the units have no energy.
    energy_by_part: Mapping[str, float]
    macro_area_um2: float


def list_unit_designs(core: Design) -> list[Design]:
    """Return the multiplier, the inverter and the SHA-2 unit of `core`, where it has them, at its clock."""
    hardware = require_core(core.hardware, "the search")
    settings = dict(zip(hardware.curves, split_curve_setting(core.curve_setting), strict=True))
    units = hardware.list_units()
    if hash_config := hardware.hash_config or hardware.plan.hash_config:
        units.append(UnitHardware(units[0].curves, HashPlan(hash_config).options))
    return [replace(core, hardware=unit, curve_setting=settings[unit.curve]) for unit in units]


def estimate_core(
    design: Design,
    profile: Profile,
    units: UnitRecords,
    cell_energies: CellEnergies | None = None,
    macros: MacroCosts | None = None,
) -> CoreEstimate:
    """Return the estimate for all of `design`, from its measured `units`.

    `profile` and `macros` are those of one of its cores. Without `cell_energies` it has no energy.
    """
    hardware, multiplier = require_core(design.hardware, "the search"), units["multiplier"].metrics
    area_metric, instance_counts = design.target.target_class.area_metric, _count_unit_instances(hardware)
    macros, wrapper_inventory = macros or MacroCosts(), count_wrapper_resources(hardware)
    macro_area_um2 = hardware.core_count * macros.area_um2

    def scale_units(metric: str) -> dict[str, float]:
        return {kind: instance_counts[kind] * unit.metrics[metric] for kind, unit in units.items()}

    core_inventory = {**profile.inventory, "sequencers": 1, "input_selection_bits": get_field_bits(hardware)}
    inventory = {item: hardware.core_count * count for item, count in core_inventory.items()}
    area_by_part = scale_units(area_metric) | {
        item: count * _ITEM_COSTS[item][area_metric]
        for item, count in (inventory | wrapper_inventory).items()
    }
    unit_period_ns = max(unit.metrics["min_period_ns"] for unit in units.values())
    metrics = {area_metric: sum(area_by_part.values()), "min_period_ns": _PERIOD_MARGIN * unit_period_ns}
    metrics |= {key: sum(scale_units(key).values()) for key in _UNIT_RESOURCES if key in multiplier}
    profile = replace(profile, request_cycles=list_request_cycles(hardware, profile))
    energy_by_part: Mapping[str, float] = {}
    if cell_energies and all(ENERGY in unit.metrics for unit in units.values()):
        energy_by_part = estimate_dynamic_energy(hardware, profile, units, cell_energies, macros)
        cell_leakage_mw = metrics["area_kge"] * multiplier["leakage_mw"] / multiplier["area_kge"]
        metrics["leakage_mw"] = cell_leakage_mw + hardware.core_count * macros.leakage_mw
    if "area_um2" in multiplier:
        kge_area_um2 = multiplier["area_um2"] / multiplier["area_kge"]
        area_by_part["macros"] = macro_area_um2 / kge_area_um2
        metrics["area_kge"] += area_by_part["macros"]
        metrics["area_um2"] = metrics["area_kge"] * kge_area_um2
    return CoreEstimate(
        design, profile, area_by_part, metrics, unit_period_ns, energy_by_part, macro_area_um2
    )


def _count_unit_instances(hardware: CoreHardware) -> dict[str, float]:
    """Return how many times `hardware` has the area of each kind of unit."""
    multipliers = (hardware.core.multipliers or 1) + SQUARER_RATIO * (hardware.core.squarers or 0)
    return {
        "multiplier": hardware.core_count * multipliers,
        "inverter": hardware.core_count,
        "hash": bool(hardware.engine.hash) + hardware.core_count * bool(hardware.plan.hash_config),
    }


def adjust_for_inverter(profile: Profile, profiled_units: UnitRecords, units: UnitRecords) -> Profile:
    """Return the profile of a core with `units`, from the `profile` of its program on `profiled_units`.

    Cores with equal `program_key` differ only in the cycles for which they wait for their inverter.
    """

    def compute_extra_stalls(metric: str) -> float:
        old, new = (records["inverter"].metrics[metric] for records in (profiled_units, units))
        return sum(max(new, slack) - max(old, slack) for slack in profile.division_slacks)

    if "inverter" not in units:
        return profile
    cycles_mean = profile.cycles_mean + compute_extra_stalls("cycles_mean")
    return replace(
        profile,
        cycles_mean=cycles_mean,
        cycles_by_curve={
            name: cycles / profile.cycles_mean * cycles_mean
            for name, cycles in profile.cycles_by_curve.items()
        },
        cycles_worst=profile.cycles_worst + round(compute_extra_stalls("cycles_worst")),
    )
