"""A netlist as a cycle-based circuit: Boolean gates in topological order between state variables.

The value of a clock net is whether it pulses at the end of the cycle. So the port `clk` is 1, a clock gate is
an AND gate, and a flip-flop's next state is a multiplexer that its clock pin selects.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dse.errors import ToolError
from dse.flows.asic.arrays import Ints, Mask, expand_rows
from dse.flows.asic.liberty.cells import MAX_INPUTS, CellInterface, CellRole
from dse.flows.asic.liberty.functions import BUFFER, INVERTER, compute_truth_table
from dse.flows.asic.liberty.macros import SramMacro
from dse.power.netlist_reader import InstanceGroup, StructuralNetlist

CLOCK_PORT = "clk[0]"
_XOR2 = 0b0110
#: Of the inputs (select, a, b): b if select is high, and otherwise a.
_MUX2 = 0b11100100


@dataclass(frozen=True)
class Circuit:
    """Signals are numbered: the two constants, the ports, the macros' state, the flip-flops, the gates."""

    #: The input bits, and then the output bits, whose source is the expected value.
    port_bits: list[str]
    #: By state variable: the RTL's register bit, and whether the variable is its complement.
    register_bits: list[str]
    is_inverted: Mask
    #: By flip-flop, its next value.
    next_state: Ints
    #: The rows of the kernel's `Macro`, and the signals on their buses.
    macros: Ints
    macro_pins: Ints
    #: The distinct functions, each as its input count and truth table.
    functions: list[tuple[int, int]]
    #: By gate: an index into `functions`, and then the input signals.
    gates: Ints
    #: The gate that drives each net of the netlist, and whether the net is a clock.
    net_gate: Ints
    is_clock_net: Mask
    #: By output bit, a gate that is high while the bit differs from its expected value.
    mismatch_gates: dict[str, int]

    @property
    def source_count(self) -> int:
        return 2 + len(self.port_bits) + len(self.register_bits)


def build_circuit(
    netlist: StructuralNetlist, interfaces: Mapping[str, CellInterface], macros: Mapping[str, SramMacro]
) -> Circuit:
    """Return the circuit of `netlist`. `interfaces` and `macros` have the behavior of each cell, by name."""
    builder = _CircuitBuilder(netlist)
    for group in netlist.groups:
        if group.cell in macros:
            builder.add_macros(group, macros[group.cell])
        else:
            builder.add_cells(group, interfaces[group.cell])
    return builder.sort_gates()


class _CircuitBuilder:
    def __init__(self, netlist: StructuralNetlist) -> None:
        self._netlist, self._signal_count = netlist, netlist.net_count
        self._functions: dict[tuple[int, int], int] = {}
        #: Blocks of rows: output, function, inputs.
        self._rows: list[Ints] = []
        self._states: list[tuple[Ints, Ints, list[str], Mask]] = []
        self._macros: list[list[int]] = []
        self._macro_pins: list[int] = []
        self._macro_states: list[tuple[Ints, Ints, list[str], Mask]] = []
        #: The input and the output nets of the cells that pass a clock on.
        self._clock_links: list[tuple[Ints, Ints]] = []

        inputs = {name: net for name, net in netlist.top.inputs.items() if name != CLOCK_PORT}
        self._port_bits = [*inputs, *netlist.top.outputs]
        self._sources = self._allocate_signals(2 + len(self._port_bits))
        driven_nets = np.array([0, 1, *inputs.values()], np.int32)
        self._add_gates(BUFFER, [self._sources[: len(driven_nets)]], driven_nets)
        self._add_gates(BUFFER, [self._sources[1:2]], np.array([netlist.top.inputs[CLOCK_PORT]]))
        self._add_buffers(*netlist.assignments.T[::-1])
        output_nets = np.array(list(netlist.top.outputs.values()), np.int32)
        self._mismatches = self._add_gates(_XOR2, [self._sources[len(driven_nets) :], output_nets])

    def add_cells(self, group: InstanceGroup, interface: CellInterface) -> None:
        inputs = [group.nets[pin] for pin in (*interface.inputs, *dict(interface.tied_inputs))]
        if interface.flip_flop:
            self._add_flip_flops(group, interface)
        elif interface.role is CellRole.CLOCK_GATE:
            enabled = sum(1 << row for row in range(3, 1 << len(inputs), 2))
            output = self._add_gates(enabled, inputs, group.nets[interface.outputs[0]])
            self._clock_links.append((inputs[0], output))
        elif len(inputs) == 1 and interface.functions == (BUFFER,):
            self._add_buffers(inputs[0], group.nets[interface.outputs[0]])
        else:
            for pin, function in zip(interface.outputs, interface.functions, strict=True):
                self._add_gates(function, inputs, group.nets[pin])
        for pin in interface.unused_outputs if not interface.flip_flop else ():
            self._add_gates(0, [], group.nets[pin])

    def add_macros(self, group: InstanceGroup, macro: SramMacro) -> None:
        pins, width = macro.pins, macro.width
        controls = [pin for pin in (pins.enable, pins.write, pins.read) if pin]
        control_nets = [group.nets[name] for name in (pins.clock, *(pin.name for pin in controls))]
        enabled = f"clock & {pins.enable or 1}"
        is_writing, is_reading = (
            self._add_gates(
                compute_truth_table(text, ["clock", *(pin.name for pin in controls)]) or 0, control_nets
            )
            for text in (f"{enabled} & {pins.write}", f"{enabled} & !{pins.write} & {pins.read or 1}")
        )
        address, write_data, read_data = map(
            group.get_bus_nets, (pins.address, pins.write_data, pins.read_data)
        )
        for index, path in enumerate(self._netlist.list_instance_paths(group)):
            names = _name_macro_state(path, macro, self._netlist.instance_names)
            state, first_pin = self._allocate_signals(len(names)), len(self._macro_pins)
            self._add_gates(BUFFER, [state[-width:]], read_data[index])
            self._macro_states.append((state, state[:0], names, np.zeros(len(names), bool)))
            self._macro_pins += [*address[index], *write_data[index]]
            signals = [
                is_writing[index],
                is_reading[index],
                first_pin,
                first_pin + len(address[index]),
                state[0],
            ]
            self._macros.append([*signals, len(address[index]), width, len(names) // width - 1])

    def _add_buffers(self, inputs: Ints, outputs: Ints) -> None:
        self._clock_links.append((inputs, self._add_gates(BUFFER, [inputs], outputs)))

    def _add_flip_flops(self, group: InstanceGroup, interface: CellInterface) -> None:
        behavior, state = interface.flip_flop, self._allocate_signals(len(group.instances))
        assert behavior
        for pin, is_complement in behavior.is_complement.items():
            self._add_gates(INVERTER if is_complement else BUFFER, [state], group.nets[pin])
        data = [group.nets[pin] for pin in behavior.data_pins]
        is_plain = len(data) == 1 and behavior.next_state == compute_truth_table("D", ["D", "state"])
        loaded = data[0] if is_plain else self._add_gates(behavior.next_state, [*data, state])
        next_state = self._add_gates(_MUX2, [group.nets[interface.inputs[0]], state, loaded])
        # Operations are measured out of reset, so it is enough to apply an asynchronous control at the edge.
        for pin, active_level, forced_state in behavior.controls:
            forced = sum((forced_state if row & 1 == active_level else row >> 1) << row for row in range(4))
            next_state = self._add_gates(forced, [group.nets[pin], next_state])
        names = list(map(_parse_register_bit, self._netlist.list_instance_paths(group)))
        is_inverted = np.array([name in self._netlist.inverted_bits for name in names])
        is_inverted ^= interface.is_inverting ^ behavior.is_complement[interface.outputs[0]]
        self._states.append((state, next_state, names, is_inverted))

    def _allocate_signals(self, count: int) -> Ints:
        self._signal_count += count
        return np.arange(self._signal_count - count, self._signal_count, dtype=np.int32)

    def _add_gates(self, function: int, inputs: Sequence[Ints], outputs: Ints | None = None) -> Ints:
        """Add one gate for each element of the arrays `inputs`, and return the `outputs`, by default new."""
        outputs = self._allocate_signals(len(inputs[0])) if outputs is None else outputs
        rows = np.full((len(outputs), 2 + MAX_INPUTS), self._sources[0], np.int32)
        rows[:, 0] = outputs
        rows[:, 1] = self._functions.setdefault((len(inputs), function), len(self._functions))
        for column, signals in enumerate(inputs, 2):
            rows[:, column] = signals
        self._rows.append(rows)
        return outputs

    def sort_gates(self) -> Circuit:
        netlist, rows = self._netlist, np.concatenate(self._rows)
        states, next_states, names, inversions = zip(*self._macro_states, *self._states, strict=True)
        sources = np.concatenate([self._sources, *states])
        order = _sort_topologically(rows, sources, self._signal_count)
        number = np.zeros(self._signal_count, np.int32)
        number[np.concatenate([sources, rows[order, 0]])] = np.arange(len(sources) + len(rows))
        macros = np.array(self._macros, np.int32).reshape(-1, 8)
        macros[:, [0, 1, 4]] = number[macros[:, [0, 1, 4]]]
        return Circuit(
            self._port_bits,
            [name for group_names in names for name in group_names],
            np.concatenate(inversions),
            number[np.concatenate(next_states)],
            macros,
            number[self._macro_pins],
            list(self._functions),
            np.ascontiguousarray(np.hstack([rows[order, 1:2], number[rows[order, 2:]]])),
            number[: netlist.net_count] - len(sources),
            self._find_clock_nets(),
            dict(zip(netlist.top.outputs, (number[self._mismatches] - len(sources)).tolist(), strict=True)),
        )

    def _find_clock_nets(self) -> Mask:
        inputs, outputs = map(np.concatenate, zip(*self._clock_links, strict=True))
        is_clock = np.zeros(self._netlist.net_count, bool)
        frontier = np.array([self._netlist.top.inputs[CLOCK_PORT]])
        while len(frontier):
            is_clock[frontier] = True
            frontier = outputs[is_clock[inputs] & ~is_clock[outputs]]
        return is_clock


def _parse_register_bit(instance_name: str) -> str:
    return re.sub(r"_reg((?:\[\d+\])+)$", r"\1", instance_name)


def _name_macro_state(instance_path: str, macro: SramMacro, instance_names: Sequence[str]) -> list[str]:
    """Return the RTL's name of each stored bit of a `macro`, and then of each bit of its read register."""
    memory, _, position = instance_path.rpartition(".macro_word")
    first_word, first_bit = map(int, position.split("_bit"))
    # A bank whose macros are deeper than a power of two ends where the next one starts.
    depth = 1 << macro.depth.bit_length() - 1
    next_bank = f".{memory}.macro_word{first_word + depth}_bit0"
    if depth == macro.depth or not any(next_bank.endswith(f".{name}") for name in instance_names):
        depth = macro.depth
    words = [f"words[{word}]" for word in range(first_word, first_word + depth)]
    bits = range(first_bit, first_bit + macro.width)
    return [f"{memory}.{word}[{bit}]" for word in (*words, "read_data") for bit in bits]


def _sort_topologically(rows: Ints, sources: Ints, signal_count: int) -> Ints:
    """Return the indices of the gates in `rows` by level, and within a level by function."""
    inputs = rows[:, 2:].ravel()
    readers = np.argsort(inputs, kind="stable") // MAX_INPUTS
    reader_count = np.bincount(inputs, minlength=signal_count)
    first_reader = np.cumsum(reader_count) - reader_count
    pending_inputs = np.full(len(rows), MAX_INPUTS)
    levels, signals = [], sources
    while len(signals):
        index, offset = expand_rows(reader_count[signals])
        gates, counts = np.unique(readers[first_reader[signals][index] + offset], return_counts=True)
        pending_inputs[gates] -= counts
        gates = gates[pending_inputs[gates] == 0]
        levels.append(gates[np.argsort(rows[gates, 1], kind="stable")])
        signals = rows[gates, 0]
    if pending_inputs.any() or len(np.unique(rows[:, 0])) < len(rows):
        raise ToolError("the netlist has a combinational loop, or a net without exactly one driver")
    return np.concatenate(levels)
