"""A flat module of word-level cells, as read from Yosys's JSON format."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import chain
from pathlib import Path
from typing import TypedDict

#: A net number, which is at least 2, or one of the constants "0", "1" and "x".
type Bit = int | str


class ModulePort(TypedDict):
    direction: str
    bits: list[Bit]


class NamedWire(TypedDict):
    hide_name: int
    bits: list[Bit]
    attributes: dict[str, str]


@dataclass(eq=False)
class WordCell:
    """A Yosys cell, such as `$add` or `$dffe`, or an instance of a device primitive."""

    name: str
    type: str
    parameters: dict[str, str]
    inputs: dict[str, list[Bit]]
    output_ports: dict[str, list[Bit]]
    attributes: dict[str, str] = field(default_factory=dict)
    #: The name of the cell's unit in the breakdowns. Each flow assigns it.
    unit: str = ""

    @property
    def kind(self) -> str:
        """The cell type without Yosys's `$` prefix."""
        return self.type.removeprefix("$")

    @property
    def outputs(self) -> list[Bit]:
        """The bits of all output ports."""
        return list(chain.from_iterable(self.output_ports.values()))

    @property
    def is_signed(self) -> bool:
        """Whether the operands A and B are in two's complement."""
        return all(self.get_integer_parameter(f"{port}_SIGNED") for port in "AB" if port in self.inputs)

    def get_integer_parameter(self, parameter: str) -> int:
        """Return `parameter` as an unsigned integer. An absent parameter or an undefined bit is 0."""
        return int(self.parameters.get(parameter, "0").replace("x", "0") or "0", 2)

    def iter_input_bits(self) -> Iterator[Bit]:
        return chain.from_iterable(self.inputs.values())


@dataclass(frozen=True)
class BlackBox:
    """An instance of `module` whose pins have become ports of the netlist around it."""

    module: str
    name: str
    #: For each connected port of `module`, the netlist's port, which has the opposite direction.
    ports: Mapping[str, str]


class WordNetlist:
    """The module `top` of the file `path`, which Yosys's `write_json` wrote."""

    def __init__(self, path: Path, top: str) -> None:
        module = json.loads(path.read_bytes())["modules"][top]
        self.top = top
        self.ports: dict[str, ModulePort] = module["ports"]
        self.wires: dict[str, NamedWire] = module["netnames"]
        self.cells: dict[str, WordCell] = {}
        for name, cell in module["cells"].items():
            connections, directions = cell["connections"], cell["port_directions"]
            inputs, outputs = (
                {port: bits for port, bits in connections.items() if directions[port] == direction}
                for direction in ("input", "output")
            )
            self.cells[name] = WordCell(
                name, cell["type"], cell["parameters"], inputs, outputs, cell["attributes"]
            )

    def get_ports(self, direction: str) -> dict[str, list[Bit]]:
        """Return the bits of each port whose direction is `direction`: "input", "output" or "inout"."""
        return {name: port["bits"] for name, port in self.ports.items() if port["direction"] == direction}

    def find_cells(self, *cell_types: str) -> list[WordCell]:
        return [cell for cell in self.cells.values() if cell.type in cell_types]

    def expose_instances(self, module: str) -> list[BlackBox]:
        """Replace each instance of `module` with ports named `<instance>.<port>`, and return them."""
        black_boxes = []
        for cell in self.find_cells(module):
            del self.cells[cell.name]
            ports = {}
            for direction, connections in (("output", cell.inputs), ("input", cell.output_ports)):
                for port, bits in connections.items():
                    if bits:
                        ports[port] = f"{cell.name}.{port}"
                        self.ports[ports[port]] = {"direction": direction, "bits": bits}
            black_boxes.append(BlackBox(module, cell.name, ports))
        return black_boxes

    def count_fanouts(self) -> Counter[Bit]:
        """Return the number of cell input pins and output port bits that read each net."""
        cell_inputs = (cell.iter_input_bits() for cell in self.cells.values())
        return Counter(chain(*self.get_ports("output").values(), *cell_inputs))

    def write_json(self, path: Path) -> None:
        cells = {
            cell.name: {
                "type": cell.type,
                "parameters": cell.parameters,
                "attributes": cell.attributes,
                "port_directions": dict.fromkeys(cell.inputs, "input")
                | dict.fromkeys(cell.output_ports, "output"),
                "connections": cell.inputs | cell.output_ports,
            }
            for cell in self.cells.values()
        }
        module = {"attributes": {"top": "1"}, "ports": self.ports, "cells": cells, "netnames": self.wires}
        path.write_text(json.dumps({"modules": {self.top: module}}))


def format_black_box_commands(module: str | None) -> str:
    """Return the Yosys commands that make `module`, if any, a black box whose instances are all kept."""
    return f"setattr -mod -set keep 1 {module}; blackbox {module}" if module else ""


def find_drivers(cells: Iterable[WordCell]) -> dict[Bit, WordCell]:
    """Return the cell among `cells` that drives each net."""
    return {bit: cell for cell in cells for bit in cell.outputs}


def sort_topologically(
    cells: Sequence[WordCell], fanin_order: Iterable[WordCell] | None = None
) -> list[WordCell]:
    """Return `cells` with each after its drivers, or raise `graphlib.CycleError`.

    The drivers of a cell are visited in `fanin_order`, which defaults to the order of `cells`.
    """
    drivers = find_drivers(cells)
    ranks: Mapping[WordCell, int] = {cell: rank for rank, cell in enumerate(fanin_order or cells)}
    fanins = {
        cell: sorted(
            {drivers[bit] for bit in cell.iter_input_bits() if bit in drivers}, key=ranks.__getitem__
        )
        for cell in cells
    }
    return list(TopologicalSorter(fanins).static_order())
