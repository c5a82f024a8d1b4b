"""Registers behind clock gates, memories with one-hot reads, and ROMs as logic."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from dse.errors import ToolError
from dse.flows.asic.liberty.cells import CellRole
from dse.flows.asic.liberty.library import CellLibrary
from dse.flows.asic.register_map import format_instance_name
from dse.flows.asic.synthesis.logic_graph import FALSE, SECOND_OUTPUT, TRUE, LogicGraph

#: A clock gate costs about as much as the multiplexers of two or three bits.
MIN_GATED_BITS = 4


@dataclass
class FlipFlop:
    """One bit of state. It exists before the logic that feeds it, so its inputs are assigned later."""

    #: The register or memory word, and the names of the RTL bits that the flip-flop holds.
    name: str
    register_bits: Sequence[str]
    cell: int
    #: The literal of the flip-flop's first output, and that of the RTL's bit, which may be its complement.
    output: int
    value: int
    #: Whether D takes the complement of the RTL's bit.
    is_data_inverted: bool
    data: int = FALSE
    enable: int = TRUE
    reset: int = FALSE


def add_flip_flop(
    graph: LogicGraph, name: str, register_bits: Sequence[str], reset_value: int | None = None
) -> FlipFlop:
    """Add a flip-flop of the register `name`, with an asynchronous reset if it has a `reset_value`."""
    if (choice := _select_flop_cell(graph.library, reset_value)) is None:
        raise ToolError(f"{name} has an asynchronous reset, and the library has no such flip-flop")
    cell, is_data_inverted = choice
    interface = graph.library.interfaces[cell]
    output = graph.add_node(cell, (), (), start=graph.estimate_pin_delays(cell, 0, 3)[0])
    graph.names[output >> 1] = name
    if len(interface.outputs) > 1:
        graph.add_node(SECOND_OUTPUT, (), ())
    if register_bits:
        graph.instance_names[output >> 1] = format_instance_name(register_bits[0])
    value = output ^ interface.is_inverting ^ is_data_inverted
    return FlipFlop(name, register_bits, cell, output, value, is_data_inverted)


@cache
def _select_flop_cell(library: CellLibrary, reset_value: int | None) -> tuple[int, bool] | None:
    """Return the smallest flip-flop for a bit with `reset_value`, and whether D takes its complement."""
    if reset_value is None:
        cell = library.find_clocked_cell(CellRole.FLOP)
        assert cell is not None  # every library has one
        # An inverting multiplexer before D is smaller than an inverter after the output.
        return cell, library.interfaces[cell].is_inverting
    choices = [
        (cell, value != reset_value)
        for value, role in enumerate((CellRole.CLEAR_FLOP, CellRole.PRESET_FLOP))
        if (cell := library.find_clocked_cell(role))
    ]
    inverter_area = library.area[library.inverters[0]]
    return min(choices, key=lambda choice: library.area[choice[0]] + choice[1] * inverter_area, default=None)


@cache
def estimate_setup_time(library: CellLibrary, cell: int) -> float:
    timing = library.cells[cell].timing
    tables = [times for (pin, _), times in timing.checks.items() if pin > 0]
    return max([0.0, *(float(np.interp(library.typical_slew, timing.slews, times)) for times in tables)])


def connect_flip_flops(graph: LogicGraph, flops: Sequence[FlipFlop], clock: int) -> dict[int, float]:
    """Connect the inputs of `flops`, and return the literals where paths end, with their setup times."""
    library = graph.library
    gate = library.find_clocked_cell(CellRole.CLOCK_GATE)
    enable_fanouts = Counter(flop.enable for flop in flops)
    clocks = {TRUE: clock}
    endpoints: dict[int, float] = {}

    def connect_inputs(output: int, cell: int, *inputs: int) -> None:
        graph.fanins[output >> 1] = inputs[: library.input_count[cell]]
        for literal in inputs[1:]:
            endpoints[literal] = max(endpoints.get(literal, 0), estimate_setup_time(library, cell))

    for flop in flops:
        graph.unit = graph.node_unit[flop.output >> 1]
        if gate and flop.enable not in clocks and enable_fanouts[flop.enable] >= MIN_GATED_BITS:
            clocks[flop.enable] = graph.add_node(gate, (), ())
            graph.names[clocks[flop.enable] >> 1] = f"{flop.name} (clock gate)"
            if instance_name := graph.instance_names.get(flop.output >> 1):
                graph.instance_names[clocks[flop.enable] >> 1] = f"{instance_name}_clock_gate"
            connect_inputs(clocks[flop.enable], gate, clock, flop.enable)
        data = flop.data
        if flop.enable not in clocks:
            data = graph.build_mux(
                graph.buffer_fanout(flop.enable, enable_fanouts[flop.enable]), flop.value, data
            )
        reset = flop.reset ^ library.interfaces[flop.cell].is_reset_active_low
        connect_inputs(
            flop.output, flop.cell, clocks.get(flop.enable, clock), data ^ flop.is_data_inverted, reset
        )
    return endpoints


def build_decoder(graph: LogicGraph, address: Sequence[int]) -> list[int]:
    """Return the one-hot select line of each value of `address`."""
    if len(address) <= 1:
        return [address[0] ^ 1, address[0]] if address else [TRUE]
    lows, highs = (
        build_decoder(graph, address[: len(address) // 2]),
        build_decoder(graph, address[len(address) // 2 :]),
    )
    return [graph.build_and(low, high) for high in highs for low in lows]


def build_memory_read(graph: LogicGraph, words: dict[int, list[int]], address: Sequence[int]) -> list[int]:
    lines = build_decoder(graph, address)
    selects = [graph.buffer_fanout(lines[index], len(word)) for index, word in words.items()]
    # Without the decoder, each output reads each of its inputs once, so it has no reconvergent paths.
    with graph.allow_restructuring():
        return [
            graph.build_or_tree(map(graph.build_and, selects, column, strict=True))
            for column in zip(*words.values(), strict=True)
        ]


def build_rom(graph: LogicGraph, columns: Sequence[int], address: Sequence[int]) -> list[int]:
    """Return the outputs of a ROM whose output j at address i is bit i of `columns[j]`.

    The high address bits select a page. Within a page an output is a function of the low bits, written as
    the AND of a few factors that each rule out the zeros in one part of the page. There are few possible
    factors, which all outputs share, so a page costs each output one NAND gate and an input of an OR.
    """
    low_bits, parts = min(
        ((bits, parts) for bits, parts in _PAGE_SHAPES if bits <= len(address)),
        key=lambda shape: _estimate_rom_area(columns, len(address), *shape),
    )
    lines = build_decoder(graph, address[:low_bits])
    pages = build_decoder(graph, address[low_bits:])
    outputs = [_split_into_pages(column, len(address), low_bits, parts) for column in columns]
    page_fanouts = Counter(page for output in outputs for page in output)
    factor_fanouts = Counter(zeros for output in outputs for factors in output.values() for zeros in factors)

    @cache
    def build_factor(zeros: int) -> int:
        first, last = (zeros & -zeros).bit_length() - 1, zeros.bit_length() - 1
        if first == last:
            return graph.buffer_fanout(lines[first] ^ 1, len(factor_fanouts) // 16)
        # Splitting at the most aligned address between them gives halves that other factors share.
        shift = (first ^ last).bit_length() - 1
        cut = last >> shift << shift
        return graph.build_and(build_factor(zeros & (1 << cut) - 1), build_factor(zeros >> cut << cut))

    def build_term(page: int, factors: Sequence[int]) -> int:
        shared = [graph.buffer_fanout(build_factor(zeros), factor_fanouts[zeros]) for zeros in factors]
        return graph.build_and_tree([graph.buffer_fanout(pages[page], page_fanouts[page]), *shared])

    return [
        graph.build_or_tree(build_term(page, factors) for page, factors in output.items())
        for output in outputs
    ]


#: The ways to partition a ROM: address bits within a page, and the number of parts of a page.
_PAGE_SHAPES = [(0, 1), (1, 1), (2, 1), (3, 1), (3, 2), (4, 1), (4, 2), (4, 3), (5, 3), (5, 4)]


def _split_into_pages(column: int, address_bits: int, low_bits: int, parts: int) -> dict[int, list[int]]:
    """Return, for each page in which `column` is ever 1, a mask of its zeros in each part of the page."""
    size = 1 << low_bits
    masks = [(1 << size * (k + 1) // parts) - (1 << size * k // parts) for k in range(parts)]
    ones = ((page, column >> page * size & (1 << size) - 1) for page in range(1 << address_bits - low_bits))
    return {page: [~bits & mask for mask in masks if ~bits & mask] for page, bits in ones if bits}


def _estimate_rom_area(columns: Sequence[int], address_bits: int, low_bits: int, parts: int) -> float:
    """Return the estimated area, in GE, of a ROM with this page shape."""
    terms = {
        (page, *factors)
        for column in columns
        for page, factors in _split_into_pages(column, address_bits, low_bits, parts).items()
    }
    factors = {zeros for term in terms for zeros in term[1:]}
    gates = sum(1.15 if len(term) <= 2 else 0.9 + 0.4 * len(term) for term in terms)
    return gates + 1.6 * len(factors) + 1.5 * len({term[0] for term in terms})
