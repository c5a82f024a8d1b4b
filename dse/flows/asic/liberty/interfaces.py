"""Classifies a Liberty `cell` group: which role it can fill, and how its pins are then connected."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from dse.flows.asic.liberty.cells import MAX_INPUTS, AsyncControl, CellInterface, CellRole, FlipFlopBehavior
from dse.flows.asic.liberty.functions import (
    BUFFER,
    INVERTER,
    MAJORITY3,
    SUM3,
    compute_truth_table,
    find_variables,
)
from dse.flows.asic.liberty.parser import LibertyGroup

type PinGroups = Mapping[str, LibertyGroup]

#: Attributes of a cell or a pin that mark it as part of the power intent or the pad ring, or as a macro.
_SPECIAL_PURPOSE_ATTRIBUTES = (
    "always_on",
    "antenna_diode_type",
    "auxiliary_pad_cell",
    "is_clock_isolation_cell",
    "is_isolation_cell",
    "is_level_shifter",
    "is_macro_cell",
    "is_pad",
    "isolation_cell_enable_pin",
    "level_shifter_type",
    "pad_cell",
    "power_gating_cell",
    "retention_cell",
    "retention_pin",
    "switch_cell_type",
)
_FLOP_ROLE_BY_RESET_VALUE = {None: CellRole.FLOP, 0: CellRole.CLEAR_FLOP, 1: CellRole.PRESET_FLOP}
_CLOCK_GATE_STYLE = re.compile(r"latch_posedge(_precontrol|_postcontrol)?(_obs)?")


def collect_pins(cell: LibertyGroup) -> PinGroups:
    """Return the group of each external pin of `cell`. Groups that name the same pin are merged."""
    pins: dict[str, LibertyGroup] = {}
    for group in cell.iter_groups("pin"):
        for name in group.names:
            pin = pins.setdefault(name, LibertyGroup("pin", name))
            pin.attributes |= group.attributes
            pin.groups += group.groups
    return {name: pin for name, pin in pins.items() if pin.get_text("direction") != "internal"}


def find_interfaces(cell: LibertyGroup, pins: PinGroups) -> list[CellInterface]:
    """Return the ways to use `cell`: none for a latch, a tristate, a filler or a special-purpose cell."""
    inputs, outputs = (
        tuple(sorted(name for name, pin in pins.items() if pin.get_text("direction") == direction))
        for direction in ("input", "output")
    )
    group_kinds = [group.kind for group in cell.groups]
    if (
        _is_special_purpose(cell, pins)
        or len(inputs) + len(outputs) < len(pins)
        or {"bus", "bundle"} & set(group_kinds)
        or any(pin.get_text("three_state") for pin in pins.values())
    ):
        return []
    if style := cell.get_text("clock_gating_integrated_cell"):
        return list(_iter_clock_gates(pins, inputs, outputs)) if _CLOCK_GATE_STYLE.fullmatch(style) else []
    if flop := cell.find_group("ff"):
        return list(_iter_flip_flops(flop, pins, inputs, outputs)) if group_kinds.count("ff") == 1 else []
    return list(_iter_gates(pins, inputs, outputs))


def find_constant_outputs(cell: LibertyGroup, pins: PinGroups) -> dict[str, int]:
    """Return the constant on each pin of a tie cell, or an empty dictionary for any other `cell`."""
    if _is_special_purpose(cell, pins) or any(
        pin.get_text("direction") != "output" or pin.get_text("three_state") for pin in pins.values()
    ):
        return {}
    values = {name: compute_truth_table(pin.get_text("function"), ()) for name, pin in pins.items()}
    constants = {name: value for name, value in values.items() if value is not None}
    return constants if constants == values else {}


def _is_special_purpose(cell: LibertyGroup, pins: PinGroups) -> bool:
    has_backup_supply = any(
        pin.get_text("pg_type").startswith("backup") for pin in cell.iter_groups("pg_pin")
    )
    return has_backup_supply or any(
        group.get_text(attribute).casefold() not in ("", "false")
        for group in (cell, *pins.values())
        for attribute in _SPECIAL_PURPOSE_ATTRIBUTES
    )


def _iter_gates(pins: PinGroups, inputs: tuple[str, ...], outputs: Sequence[str]) -> Iterator[CellInterface]:
    if not 0 < len(inputs) <= MAX_INPUTS:
        return
    tables = {name: compute_truth_table(pins[name].get_text("function"), inputs) or 0 for name in outputs}
    if len(outputs) == 1 and 0 < tables[outputs[0]] < (1 << (1 << len(inputs))) - 1:
        yield CellInterface(CellRole.GATE, inputs, tuple(outputs), tuple(tables.values()))
    elif (len(inputs), len(outputs)) == (3, 2):
        for total, carry in (outputs, outputs[::-1]):
            if tables[total] in (SUM3, SUM3 ^ 0xFF) and tables[carry] in (MAJORITY3, MAJORITY3 ^ 0xFF):
                yield CellInterface(CellRole.GATE, inputs, (total, carry), (tables[total], tables[carry]))


def _iter_clock_gates(
    pins: PinGroups, inputs: Sequence[str], outputs: Sequence[str]
) -> Iterator[CellInterface]:
    clocks, enables, tests, gated_clocks = (
        [name for name, pin in pins.items() if pin.is_true(f"clock_gate_{use}_pin")]
        for use in ("clock", "enable", "test", "out")
    )
    gated_clocks = gated_clocks or list(outputs)
    if len(clocks) == len(enables) == len(gated_clocks) == 1 and {*inputs} == {*clocks, *enables, *tests}:
        yield CellInterface(
            CellRole.CLOCK_GATE,
            (*clocks, *enables),
            tuple(gated_clocks),
            tied_inputs=tuple((name, 0) for name in tests),
            unused_outputs=tuple(name for name in outputs if name not in gated_clocks),
        )


def _iter_flip_flops(
    flop: LibertyGroup, pins: PinGroups, inputs: Sequence[str], outputs: Sequence[str]
) -> Iterator[CellInterface]:
    """Yield a plain flip-flop and one for each asynchronous control, with all other inputs tied off."""
    clock, active_level = _parse_literal(flop.get_text("clocked_on"), inputs) or ("", 0)
    if not active_level or flop.get_text("clocked_on_also"):
        return
    behavior = _parse_behavior(flop, pins, [name for name in inputs if name != clock], outputs)
    if behavior is None or (data_path := _find_data_path(behavior)) is None:
        return
    data_pin, is_state_inverted, data_ties = data_path
    output_by_inversion = {
        is_complement != is_state_inverted: name for name, is_complement in behavior.is_complement.items()
    }
    used_outputs = tuple(name for _, name in sorted(output_by_inversion.items()))
    for reset in (None, *behavior.controls):
        role = _FLOP_ROLE_BY_RESET_VALUE[reset.state ^ is_state_inverted if reset else None]
        control_ties = [(other.pin, 1 - other.active_level) for other in behavior.controls if other != reset]
        yield CellInterface(
            role,
            (clock, data_pin, *([reset.pin] if reset else [])),
            used_outputs,
            is_reset_active_low=reset is not None and not reset.active_level,
            is_inverting=False not in output_by_inversion,
            tied_inputs=(*data_ties, *control_ties),
            unused_outputs=tuple(name for name in outputs if name not in used_outputs),
            flip_flop=behavior,
        )


def _parse_behavior(
    flop: LibertyGroup, pins: PinGroups, inputs: Sequence[str], outputs: Sequence[str]
) -> FlipFlopBehavior | None:
    """Return the behavior of the `ff` group `flop`, whose `inputs` exclude the clock, if it is supported."""
    controls = []
    for state, attribute in enumerate(("clear", "preset")):
        if expression := flop.get_text(attribute):
            if (literal := _parse_literal(expression, inputs)) is None:
                return None
            controls.append(AsyncControl(*literal, state))
    data_pins = tuple(name for name in inputs if all(name != control.pin for control in controls))
    if len(data_pins) > MAX_INPUTS:
        return None

    def tabulate_with_state(expression: str, variables: Sequence[str]) -> int | None:
        low, high = (
            compute_truth_table(
                expression, variables, dict(zip(flop.names, (state, 1 - state), strict=False))
            )
            for state in (0, 1)
        )
        return None if low is None or high is None else low | high << (1 << len(variables))

    next_state = tabulate_with_state(flop.get_text("next_state"), data_pins)
    tables = {name: tabulate_with_state(pins[name].get_text("function"), ()) for name in outputs}
    is_complement = {name: table == INVERTER for name, table in tables.items() if table in (BUFFER, INVERTER)}
    if next_state is None or not is_complement:
        return None
    return FlipFlopBehavior(data_pins, next_state, tuple(controls), is_complement)


def _find_data_path(behavior: FlipFlopBehavior) -> tuple[str, bool, list[tuple[str, int]]] | None:
    """Return a data pin, whether the state is its complement, and the ties that disable scan and enable."""
    pin_count = len(behavior.data_pins)
    for row, (index, name) in product(range(1 << pin_count), enumerate(behavior.data_pins)):
        next_states = [
            behavior.next_state >> (row & ~(1 << index) | data << index | state << pin_count) & 1
            for state, data in product((0, 1), repeat=2)
        ]
        if next_states in ([0, 1, 0, 1], [1, 0, 1, 0]):
            ties = [(other, row >> k & 1) for k, other in enumerate(behavior.data_pins) if k != index]
            return name, bool(next_states[0]), ties
    return None


def _parse_literal(expression: str, inputs: Sequence[str]) -> tuple[str, int] | None:
    """Return the pin and the level at which `expression` is true, if it is one input or its complement."""
    variables = find_variables(expression)
    if len(variables) != 1 or variables[0] not in inputs:
        return None
    table = compute_truth_table(expression, variables)
    return (variables[0], int(table == BUFFER)) if table in (BUFFER, INVERTER) else None
