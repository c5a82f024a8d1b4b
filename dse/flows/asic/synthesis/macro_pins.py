"""Lowers instances of SRAM macros to one pseudo-cell for each bit of each pin."""

from collections.abc import Iterator, Sequence

from dse.flows.asic.liberty.macros import format_pin_cell_name
from dse.flows.asic.synthesis.logic_graph import LogicGraph, NetLiterals
from dse.flows.asic.synthesis.storage import estimate_setup_time
from dse.flows.word_netlist import Bit, WordCell


class MacroLowering:
    """Adds the output pins of `macros` to `graph` and `literals`. `units` names each unit number."""

    def __init__(
        self, macros: Sequence[WordCell], graph: LogicGraph, literals: NetLiterals, units: Sequence[str]
    ) -> None:
        self._graph, self._literals = graph, literals
        self._cell_numbers = {cell.name: number for number, cell in enumerate(graph.library.cells)}
        #: The node of each pin bit, and the net on it if it is an input.
        self._pins: list[tuple[int, Bit | None]] = []
        for macro in macros:
            graph.unit = units.index(macro.unit)
            self._pins += ((node, bit) for node, bit in self._add_pins(macro, macro.inputs))
            for node, bit in self._add_pins(macro, macro.output_ports):
                literals[bit] = 2 * node
                self._pins.append((node, None))

    def _add_pins(self, macro: WordCell, ports: dict[str, list[Bit]]) -> Iterator[tuple[int, Bit]]:
        graph = self._graph
        for port, bits in ports.items():
            cell = self._cell_numbers[format_pin_cell_name(macro.type, port)]
            for index, bit in enumerate(bits):
                node = graph.add_node(cell, (), (), start=graph.estimate_pin_delays(cell, 0, 3)[0]) >> 1
                graph.names[node], graph.instance_names[node] = macro.name, f"{macro.name}/{index}"
                yield node, bit

    def connect_pins(self, clock: int, endpoints: dict[int, float]) -> None:
        """Connect all pins to `clock` and the input pins to their logic, which joins `endpoints`."""
        graph, library = self._graph, self._graph.library
        for node, bit in self._pins:
            graph.fanins[node] = (clock,)
            if bit is not None and library.input_count[cell := graph.kind[node]] > 1:
                (literal,) = self._literals.get_word([bit])
                graph.fanins[node] = (clock, literal)
                endpoints[literal] = max(endpoints.get(literal, 0), estimate_setup_time(library, cell))
