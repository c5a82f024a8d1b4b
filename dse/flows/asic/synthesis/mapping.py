"""Technology mapping: ABC covers the ANDs and XORs between the instantiated cells of a `LogicGraph`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from math import log2
from pathlib import Path

import numpy as np

from dse.errors import ToolError
from dse.flows.asic.liberty.cells import MAX_INPUTS, CellRole
from dse.flows.asic.liberty.library import CellLibrary
from dse.flows.asic.netlist import GateNetlist
from dse.flows.asic.recipes import TimingTarget
from dse.flows.asic.synthesis.logic_graph import AND, SECOND_OUTPUT, TRUE, XOR, LogicGraph
from dse.runtime import subprocesses

_SCRIPT = "read_genlib cells.genlib; read_blif -n logic.blif; strash; {}; topo; write_blif mapped.blif"
# Only `map` heeds each output's own required time. Which of `&nf` and `amap` finds less area depends on the
# library. All three cover the graph as it is, so they propagate no more unknowns than it does.
_DELAY_MAPPERS = ("map",)
_AREA_MAPPERS = ("&get -n; &nf -R 1000 -C 32; &put", "amap -m")
_RESTRUCTURING_MAPPERS = ("&get -n; &dch; &nf -R 1000 -C 32; &put", "dch; amap -m")
#: Past this many nodes `&dch` would take longer than the rest of the flow.
_MAX_NODES_WITH_CHOICES = 60_000
#: Each gate is timed for ABC as if it drove this many others.
_NOMINAL_FANOUT = 2
_PIN_NAMES = "abcdef"

#: A gate's cell (-1 and -2 are the constants 0 and 1), input nets and output net.
type _MappedGate = tuple[int, list[str], str]


def map_to_cells(
    graph: LogicGraph, endpoints: dict[int, float], target: TimingTarget, directory: Path
) -> GateNetlist:
    """Return the fan-in cones of `endpoints`, mapped for the least area that meets `target`."""
    library, kind, node_unit = graph.library, graph.kind, graph.node_unit
    downstream_delays = graph.compute_downstream_delays(endpoints)
    is_boundary = [k >= 0 and library.cells[k].role is not CellRole.GATE for k in kind]
    for node in range(len(kind)):
        if kind[node] == SECOND_OUTPUT and downstream_delays[node] >= 0:
            downstream_delays[node - 1] = max(downstream_delays[node - 1], 0)
    cells = [n for n, k in enumerate(kind) if k >= 0 and (downstream_delays[n] >= 0 or is_boundary[n])]
    unmapped_nodes = [n for n, k in enumerate(kind) if k in (AND, XOR) and downstream_delays[n] >= 0]

    restructured = set() if target.is_critical else graph.restructurable_nodes.intersection(unmapped_nodes)
    if len(restructured) > _MAX_NODES_WITH_CHOICES:
        restructured = set()

    # ABC's outputs are the cells' inputs, each signal that leaves its unit, so that gates keep their units,
    # and each signal between the restructured nodes and the others, which are mapped separately.
    required_outputs = {
        x for n in cells for x in graph.fanins[n] if x > TRUE and (x & 1 or kind[x >> 1] in (AND, XOR))
    }
    boundary_literals = {
        x >> 1: x
        for n in unmapped_nodes
        for x in graph.fanins[n]
        if kind[x >> 1] in (AND, XOR)
        and (node_unit[x >> 1] != node_unit[n] or (x >> 1 in restructured) != (n in restructured))
    }
    required_outputs |= {x for x in boundary_literals.values() if x ^ 1 not in required_outputs}
    gates: list[_MappedGate] = []
    for is_restructured, mappers in (
        (False, _DELAY_MAPPERS if target.is_critical else _AREA_MAPPERS),
        (True, _RESTRUCTURING_MAPPERS),
    ):
        if outputs := sorted(x for x in required_outputs if (x >> 1 in restructured) == is_restructured):
            nodes = [n for n in unmapped_nodes if (n in restructured) == is_restructured]
            blif = _emit_blif(
                graph, nodes, outputs, required_outputs, downstream_delays, target.structure_period
            )
            gates += _run_abc("abc-storage" if is_restructured else "abc", mappers, blif, graph, directory)

    nets = {"n0": 0, "o1": 1}
    for gate, node in enumerate(cells):
        nets[f"n{node}"] = 2 * gate
        if len(library.interfaces[kind[node]].outputs) > 1:
            nets[f"n{node + 1}" if node else "o1"] = 2 * gate + 1
    gate_cells, input_names, aliases = [kind[node] for node in cells], [], {}
    for cell, inputs, output in gates:
        if cell < 0:
            nets[output] = -1 - cell
        elif cell in library.buffers:
            aliases[output] = inputs[0]
        else:
            nets[output] = 2 * len(gate_cells)
            gate_cells.append(cell)
            input_names.append(inputs)
    for alias, name in aliases.items():
        while name in aliases:
            name = aliases[name]
        nets[alias] = nets[name]
    rows = [[nets[name] for name in inputs] for inputs in input_names]
    rows[:0] = (
        [nets[f"o{x}" if x in required_outputs or x == TRUE else f"n{x >> 1}"] for x in graph.fanins[n]]
        for n in cells
    )

    units = [node_unit[node] for node in cells] + [-1] * (len(gate_cells) - len(cells))
    for literal in sorted(required_outputs):
        if (gate := nets[f"o{literal}"] >> 1) >= len(cells):
            units[gate] = node_unit[literal >> 1]
    for gate in reversed(range(len(cells), len(gate_cells))):
        for net in rows[gate]:
            if units[net >> 1] < 0:
                units[net >> 1] = units[gate]

    padded = [row + [0] * (MAX_INPUTS - len(row)) for row in rows]
    origins = cells + [0] * (len(gate_cells) - len(cells))
    netlist = GateNetlist.from_gates(
        library, *(np.array(column, np.int32) for column in (gate_cells, padded, units, origins))
    )
    _use_complement_outputs(netlist)
    netlist.sweep_and_levelize()
    return netlist


def _run_abc(
    run_name: str, mappers: Sequence[str], blif: Iterable[str], graph: LogicGraph, directory: Path
) -> list[_MappedGate]:
    """Return the smallest cover of `blif` by any of `mappers`. Internal nets get the prefix `run_name`."""
    (directory / "cells.genlib").write_text("\n".join(_emit_genlib(graph.library)))
    (directory / "logic.blif").write_text("\n".join(blif))
    covers = []
    for mapper in mappers:
        subprocesses.run_tool(run_name, [locate_abc(), "-s", "-c", _SCRIPT.format(mapper)], directory)
        if not (mapped_path := directory / "mapped.blif").exists():
            raise ToolError("ABC wrote no mapped netlist", directory / f"{run_name}.log")
        text = mapped_path.read_text().replace("\\\n", " ")
        covers.append(_parse_gates(re.sub(r"=(?![no]\d+\s)", f"={run_name}.", text)))
        mapped_path.unlink()
    (directory / "logic.blif").unlink()
    return min(covers, key=lambda gates: _compute_cover_area(graph, gates))


def _compute_cover_area(graph: LogicGraph, gates: Sequence[_MappedGate]) -> float:
    """Return the area of `gates`, without buffers and the inverters that a flip-flop's QN replaces."""
    library, area = graph.library, 0.0
    for cell, inputs, _ in gates:
        is_bypassed = (
            cell in library.inverters
            and (node := re.fullmatch(r"n(\d+)", inputs[0])) is not None
            and graph.kind[int(node[1])] in graph.dual_polarity_kinds
        )
        if cell >= 0 and cell not in library.buffers and not is_bypassed:
            area += library.area[cell]
    return area


def locate_abc() -> Path:
    spec = find_spec("pyosys")
    assert spec and spec.origin
    return Path(spec.origin).with_name("yosys-abc")


def _compute_time_scale(library: CellLibrary) -> float:
    """Return ABC's time units per ns. ABC rounds and can overflow, so a gate delay is kept near 32 units."""
    return 1000 * 2.0 ** round(log2(0.032 / library.tau))


def _emit_genlib(library: CellLibrary) -> Iterator[str]:
    """Yield the smallest gate of each function, named by its number, with delays in ABC's time unit."""
    yield "GATE zero 0 y=CONST0;\nGATE one 0 y=CONST1;"
    for index, cell in enumerate(library.interfaces):
        if (
            cell.role is CellRole.GATE
            and len(cell.outputs) == 1
            and library.find_gate(len(cell.inputs), *cell.functions) == index
        ):
            pins = _PIN_NAMES[: len(cell.inputs)]
            rows = [row for row in range(1 << len(pins)) if cell.functions[0] >> row & 1]
            terms = ("*".join("!" * (~row >> k & 1) + pin for k, pin in enumerate(pins)) for row in rows)
            yield f"GATE g{index} {library.area[index] / library.nand2_area:.4f} y={'+'.join(terms)};"
            for pin, delay in zip(
                pins,
                _compute_time_scale(library)
                * library.estimate_delay(index, _NOMINAL_FANOUT * library.pin_load)[0],
                strict=False,
            ):
                yield f"  PIN {pin} UNKNOWN 1 999 {max(delay, 1):.1f} 0 {max(delay, 1):.1f} 0"


def _emit_blif(
    graph: LogicGraph,
    unmapped_nodes: list[int],
    required_outputs: list[int],
    all_outputs: set[int],
    downstream_delays: list[float],
    period: float,
) -> Iterator[str]:
    """Yield one partition. It reads the logic of the other through `all_outputs`, the outputs of both."""
    scale = _compute_time_scale(graph.library)

    def compute_required_time(node: int) -> float:
        """Return the required time of `node` in ABC's unit, if its worst path shares the slack evenly."""
        arrival = max(graph.arrival[node], 0)
        return scale * arrival * period / max(arrival + downstream_delays[node], 1e-6)

    source_nodes = {x >> 1 for node in unmapped_nodes for x in graph.fanins[node]} | {
        x >> 1 for x in required_outputs
    }
    inputs = sorted(source_nodes.difference(unmapped_nodes))
    yield ".model logic"
    imported = {
        node: 2 * node + (2 * node not in all_outputs) for node in inputs if graph.kind[node] in (AND, XOR)
    }
    input_names = {node: f"o{imported[node]}" if node in imported else f"n{node}" for node in inputs}
    yield from (f".inputs {name}" for name in input_names.values())
    yield from (f".outputs o{literal}" for literal in required_outputs)
    for node, name in input_names.items():
        time = compute_required_time(node) if graph.delays[node] else scale * graph.arrival[node]
        yield f".input_arrival {name} {time:.0f} {time:.0f}"
    for literal in required_outputs:
        time = max(compute_required_time(literal >> 1), 1)
        yield f".output_required o{literal} {time:.0f} {time:.0f}"
    yield from (f".names o{literal} n{node}\n{~literal & 1} 1" for node, literal in imported.items())
    for node in unmapped_nodes:
        a, b = graph.fanins[node]
        rows = f"{~a & 1}{~b & 1} 1" if graph.kind[node] == AND else "01 1\n10 1"
        yield f".names n{a >> 1} n{b >> 1} n{node}\n{rows}"
    yield from (f".names n{literal >> 1} o{literal}\n{~literal & 1} 1" for literal in required_outputs)
    yield ".end\n"


def _parse_gates(blif: str) -> list[_MappedGate]:
    constants = {"zero": -1, "one": -2}
    gates = []
    for name, connections in re.findall(r"^\.gate +(\S+)(.*)", blif, re.MULTILINE):
        *inputs, output = (connection[2:] for connection in sorted(connections.split()))
        gates.append((constants.get(name) or int(name[1:]), inputs, output))
    return gates


def _use_complement_outputs(netlist: GateNetlist) -> None:
    """Bypass each inverter after a flip-flop that has both outputs."""
    library = netlist.library
    has_complement = np.array([cell.is_clocked and len(cell.outputs) == 2 for cell in library.interfaces])
    source = netlist.inputs[:, 0]
    inverters = np.flatnonzero(
        np.isin(netlist.cell, library.inverters) & has_complement[netlist.cell[source >> 1]]
    )
    netlist.redirect_sinks(2 * inverters, source[inverters] ^ 1)
