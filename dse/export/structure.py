"""The structure of a core as its datasheet shows it: units, connections, memories and microcode."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from amaranth.hdl import Fragment, Instance, MemoryInstance, Shape

from dse.rtl.hierarchy import HierarchyLowering
from dse.rtl.liveness import Liveness
from dse.rtl.netlist import ClockAndReset, Net, Operator, filter_statements, iterate_inputs
from dse.rtl.scope import Scope
from generators.lib.memories import SRAM_ATTRIBUTE
from generators.plan.core_plan import CorePlan
from models.compiler.disassembly import disassemble_microcode

#: The core's ports as ends of connections. Both are Verilog keywords, so no unit has such a name.
INPUT_PORTS, OUTPUT_PORTS = "input", "output"


@dataclass(frozen=True)
class UnitDescription:
    #: The first paragraph of the comment above its module.
    summary: str
    #: The instances directly below it.
    children: tuple[str, ...]


@dataclass(frozen=True)
class UnitConnection:
    """The unit `sink` reads `source`, directly or through logic and registers of the core's own module."""

    source: str
    sink: str
    #: The width of each port of `source` that reaches `sink`, the widest first.
    port_widths: Mapping[str, int]


@dataclass(frozen=True)
class MemoryDescription:
    #: The instance names from the core down to the module that contains the memory.
    instance_path: tuple[str, ...]
    kind: str
    word_count: int
    width: int
    read_port_count: int
    write_port_count: int
    #: In cycles. The longest of any read port.
    read_latency: int
    #: What a read of the address being written returns. None for a ROM.
    read_during_write: str | None
    #: The first paragraph of the comment above the module.
    contents: str


@dataclass(frozen=True)
class CoreStructure:
    #: The instances in the core's module, by name.
    units: Mapping[str, UnitDescription]
    connections: tuple[UnitConnection, ...]
    memories: tuple[MemoryDescription, ...]
    #: The disassembly of each instruction, in address order.
    microcode: tuple[str, ...]


def describe_core(plan: CorePlan) -> CoreStructure:
    """Return the structure of the Verilog of `plan`, which omits dead units and signals."""
    clocking = ClockAndReset(Net("clk", 1, 0), Net("rst", 1, 0), False, False)
    lowering = HierarchyLowering(plan.create_component(), clocking)
    core = Scope(lowering.top, Liveness(lowering.top, clocking))
    return CoreStructure(
        {unit.instance_path[0]: _describe_unit(unit) for unit in core.children},
        tuple(_iterate_connections(core)),
        tuple(_iterate_memories(core, lowering.fragment)),
        tuple(disassemble_microcode(plan.microcode)),
    )


def _describe_unit(unit: Scope) -> UnitDescription:
    return UnitDescription(_get_summary(unit), tuple(child.instance_path[-1] for child in unit.children))


def _get_summary(scope: Scope) -> str:
    """Return the first paragraph of the docstring of the generator of `scope`, on one line."""
    return " ".join(scope.module.docstring.partition("\n\n")[0].split())


def _iterate_connections(core: Scope) -> Iterator[UnitConnection]:
    clocking = core.liveness.clocking
    units = {unit.instance_path[0]: unit for unit in core.children}
    sources = {name: {net: unit.names[net] for net in unit.outputs} for name, unit in units.items()}
    sources[INPUT_PORTS] = {
        net: core.names[net] for net in core.inputs if net not in (clocking.clock, clocking.reset)
    }
    sinks = {name: list(unit.inputs) for name, unit in units.items()} | {OUTPUT_PORTS: list(core.outputs)}
    for sink, nets in sinks.items():
        fan_in = _trace_fan_in(core, nets)
        for source, port_names in sources.items():
            if source != sink and (connected := [net for net in port_names if net in fan_in]):
                connected.sort(key=core.liveness.get_width, reverse=True)
                port_widths = {port_names[net]: core.liveness.get_width(net) for net in connected}
                yield UnitConnection(source, sink, port_widths)


def _trace_fan_in(core: Scope, nets: list[Net]) -> set[Net | Operator]:
    """Return the transitive fan-in of `nets` within the module of `core`, through its registers too."""
    visited: set[Net | Operator] = set()
    pending: list[Net | Operator] = [*nets]
    while pending:
        if (node := pending.pop()) in visited or node not in core.liveness.ranges:
            continue
        visited.add(node)
        if isinstance(node, Operator):
            values = node.select_operands(*core.liveness.ranges[node])
        elif value := core.get_value(node):
            values = [value]
        else:
            values = list(iterate_inputs(filter_statements(core.statements, {node})))
        pending += [chunk.source for bits in values for chunk in bits.chunks if chunk.source]
    return visited


def _iterate_memories(scope: Scope, fragment: Fragment) -> Iterator[MemoryDescription]:
    """Yield the memories at and below `scope`, which was lowered from `fragment`."""
    children = [child for child, _, _ in fragment.subfragments]
    for memory in children:
        if isinstance(memory, MemoryInstance):
            yield _describe_memory(scope, memory)
    submodules = (child for child in children if not isinstance(child, Instance | MemoryInstance))
    fragments = dict(zip(scope.module.children, submodules, strict=True))
    for child_scope in scope.children:
        yield from _iterate_memories(child_scope, fragments[child_scope.module])


def _describe_memory(scope: Scope, memory: MemoryInstance) -> MemoryDescription:
    read_ports, write_ports = memory._read_ports, memory._write_ports
    rules = (
        "new word" if port._transparent_for else "undefined" if "no_rw_check" in memory._attrs else "old word"
        for port in read_ports
    )
    return MemoryDescription(
        scope.instance_path,
        kind="SRAM" if SRAM_ATTRIBUTE in memory._attrs else "RAM" if write_ports else "ROM",
        word_count=memory._data.depth,
        width=Shape.cast(memory._data.shape).width,
        read_port_count=len(read_ports),
        write_port_count=len(write_ports),
        read_latency=int(any(port._domain != "comb" for port in read_ports)),
        read_during_write=" or ".join(dict.fromkeys(rules)) if write_ports else None,
        contents=_get_summary(scope),
    )
