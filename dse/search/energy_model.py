"""Estimates the dynamic energy of a verification, from the measured units and the program's activity.

The logic outside the units is counted in toggles of a NAND2 gate and in clock cycles of a flip-flop, so its
costs carry over between libraries. The coefficients were fitted to `energy_by_unit` of P-256 cores.
"""

from collections.abc import Mapping

from dse.evaluation.profiling import Profile
from dse.results.record import ResultRecord
from dse.search.library_costs import CellEnergies, MacroCosts
from dse.study.hardware import CoreHardware
from generators.plan.resolve import WORD_SERIAL

#: The energy and the area of a squarer, relative to a multiplier's.
SQUARER_RATIO = 0.6
#: The energy of a multiplier that has an addend, and of a multiply-accumulate unit that has all modes of a
#: core, relative to the measured unit's.
_FUSED_ADDEND_RATIO, _ALL_MODES_RATIO = 1.04, 1.1
#: The latter on SRAM, where some cycles only copy a word and the quotient is in a macro.
_SINGLE_PORT_RATIO = 0.92
#: The energy of a word-serial cycle of a sum, relative to one of a product.
_SUM_CYCLE_RATIO = 0.75
#: The flip-flops, or clock gates, that are clocked in every cycle: in a core, and in what surrounds it.
_CORE_FLOPS, _REGISTER_BLOCK_FLOPS, _PARSER_FLOPS, _QUEUE_FLOPS, _IDLE_HASH_FLOPS = 45, 22, 27, 17, 90
#: The same for an idle nonce generator: a constant, and for each bit of the numbers that pass its inputs.
_GENERATOR_FLOPS, _GENERATOR_FLOPS_PER_BIT = 45, 0.6
#: The same for the ports of a full-width datapath, and for each bit and stage of a multiplier.
_FULL_WIDTH_FLOPS, _STAGE_FLOPS_PER_BIT = 55, 1.5
#: The gate toggles in the sequencer for each operation.
_ISSUE_TOGGLES = 250
#: In each cycle of a word-serial core, the gate toggles for each bit of its register file, and for each bit
#: of a number in the selection of inputs and constants.
_STORAGE_TOGGLES, _OPERAND_TOGGLES = 0.285, 1.65
#: The energy of a clock gate in one cycle, relative to a flip-flop's.
_CLOCK_GATE_RATIO = 0.72
#: In a full-width core, the gate toggles for each toggle of a result bus and each register.
_BUS_TOGGLES = 0.44
#: The same for each bit that is read or written, and for each bit of a sum.
_ACCESS_TOGGLES, _SUM_TOGGLES = 4.5, 19
#: The same for each cycle and bit of the multiplier mod n, and for each lookup and bit of the ROMs.
_MOD_N_TOGGLES, _TABLE_TOGGLES = 4, 0.01
#: The fraction of those toggles that remains with `core.isolation`.
_ISOLATION_RATIO = 0.73


def estimate_dynamic_energy(
    hardware: CoreHardware,
    profile: Profile,
    units: Mapping[str, ResultRecord],
    cells: CellEnergies,
    macros: MacroCosts,
) -> dict[str, float]:
    """Return the nJ of one verification in each part of `hardware`, from its measured `units`.

    `profile` and `macros` are those of one core, but `profile.request_cycles` are those of all cores.
    """
    is_word_serial = hardware.multiplier.architecture == WORD_SERIAL
    estimate_datapath = _estimate_word_serial if is_word_serial else _estimate_full_width
    energies = estimate_datapath(hardware, profile, units["multiplier"], cells)
    # Each request pays for the clock of the shared logic once, and for that of every core.
    request_cycles = max(profile.request_cycles)
    core_cycles = hardware.core_count * request_cycles
    operation_count = profile.activity.products + profile.activity.sums
    energies["control"] = (
        _CORE_FLOPS * core_cycles * cells.flop_cycle + _ISSUE_TOGGLES * operation_count * cells.gate_toggle
    )
    energies["macros"] = macros.cycle_nj * core_cycles
    if "inverter" in units:
        energies["inverter"] = len(profile.division_slacks) * _extract_operation_nj(units["inverter"])
    flop_cycles = _IDLE_HASH_FLOPS * request_cycles * bool(hardware.engine.hash)
    if profile.inventory.get("generator_bits"):
        flop_cycles += (_GENERATOR_FLOPS + _GENERATOR_FLOPS_PER_BIT * get_field_bits(hardware)) * core_cycles
    if hardware.has_registers:
        flop_cycles += _REGISTER_BLOCK_FLOPS * request_cycles
    elif hardware.has_stream:
        flop_cycles += _PARSER_FLOPS * request_cycles + _QUEUE_FLOPS * core_cycles
        # Only a stream's energy includes the hash of a message.
        energies["hash"] = _extract_operation_nj(units["hash"]) if hardware.engine.hash else 0
    return energies | {"wrapper": flop_cycles * cells.flop_cycle}


def _estimate_word_serial(
    hardware: CoreHardware, profile: Profile, multiplier: ResultRecord, cells: CellEnergies
) -> dict[str, float]:
    activity, word = profile.activity, hardware.multiplier.word
    assert word
    word_count = get_field_bits(hardware) // word.a + 1
    is_sram = hardware.core.storage == "sram"
    flop_words = 0 if is_sram else activity.register_count * word_count
    unit_ratio = _SINGLE_PORT_RATIO if is_sram else _ALL_MODES_RATIO
    cycle_nj = unit_ratio * _extract_operation_nj(multiplier) / multiplier.metrics["interval"]
    busy_cycles = activity.multiplier_cycles + activity.sum_cycles
    return {
        "multiplier": cycle_nj * (activity.multiplier_cycles + _SUM_CYCLE_RATIO * activity.sum_cycles),
        "registers": _STORAGE_TOGGLES * flop_words * word.a * busy_cycles * cells.gate_toggle,
        "register_clocks": _CLOCK_GATE_RATIO * flop_words * profile.cycles_mean * cells.flop_cycle,
        "operands": _OPERAND_TOGGLES * word_count * word.a * busy_cycles * cells.gate_toggle,
    }


def _estimate_full_width(
    hardware: CoreHardware, profile: Profile, multiplier: ResultRecord, cells: CellEnergies
) -> dict[str, float]:
    activity, inventory, core = profile.activity, profile.inventory, hardware.core
    width = get_field_bits(hardware)
    interval, latency = multiplier.metrics["interval"], multiplier.metrics["cycles_worst"]
    products, squares = activity.multiplier_cycles / interval, activity.squarer_cycles / interval
    product_nj = _extract_operation_nj(multiplier) * (_FUSED_ADDEND_RATIO if core.fused_addend else 1)
    is_isolated = bool(hardware.options.get("core.isolation"))
    gate_nj = cells.gate_toggle * (_ISOLATION_RATIO if is_isolated else 1)
    instance_count = (core.multipliers or 1) + (core.squarers or 0)
    idle_cycles = max(instance_count * profile.cycles_mean - (products + squares) * interval, 0)
    pipeline_flops = 0 if is_isolated else _STAGE_FLOPS_PER_BIT * width * (latency - interval)
    # A result bus toggles in every step of a product, unless a register in the multiplier holds it still.
    bus_toggles = (products + squares) * multiplier.output_toggles + activity.sums * width / 2
    accessed_bits = width * (activity.operand_reads + activity.register_writes)
    clocked_cells = _FULL_WIDTH_FLOPS + _CLOCK_GATE_RATIO * activity.register_count
    # The output register of the ROM is clocked in every cycle, unless it is isolated.
    clocked_cells += width if activity.rom_reads and not is_isolated else 0
    return {
        "multiplier": product_nj * (products + SQUARER_RATIO * squares),
        "idle_stages": pipeline_flops * idle_cycles * cells.flop_cycle,
        "result_buses": _BUS_TOGGLES * bus_toggles * activity.register_count * gate_nj,
        "register_accesses": _ACCESS_TOGGLES * accessed_bits * gate_nj,
        "register_clocks": clocked_cells * profile.cycles_mean * cells.flop_cycle,
        "adder": _SUM_TOGGLES * activity.sums * width * gate_nj,
        "mod_n": _MOD_N_TOGGLES * activity.mod_n_cycles * inventory["mod_n_bits"] * gate_nj,
        "tables": _TABLE_TOGGLES * activity.rom_reads * inventory["table_bits"] * gate_nj,
    }


def get_field_bits(hardware: CoreHardware) -> int:
    """Return the width of a field element of the largest curve of `hardware`."""
    return max(curve.field_bits for curve in hardware.curves)


def _extract_operation_nj(unit: ResultRecord) -> float:
    """Return the dynamic energy of one operation of `unit`, without that of its harness's registers."""
    metrics, harness_share = unit.metrics, unit.area_by_unit.get("(top)", 0) / unit.metrics["area_kge"]
    leakage_nj = metrics["leakage_mw"] * metrics["energy_nj"] / metrics["power_mw"]
    return metrics["energy_nj"] - unit.energy_by_unit.get("(top)", 0) - leakage_nj * (1 - harness_share)
