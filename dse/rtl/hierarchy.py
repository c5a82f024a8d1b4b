"""Lowering of an elaborated Amaranth hierarchy to modules of the netlist."""

import inspect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from amaranth.hdl import Fragment, Instance, MemoryInstance
from amaranth.hdl import _ast as ast
from amaranth.lib import wiring

from dse.rtl.logic_builder import LogicBuilder
from dse.rtl.memories import list_memory_inputs, lower_memory
from dse.rtl.netlist import (
    Assignment,
    Bits,
    ClockAndReset,
    ExternalInstance,
    Module,
    Net,
    Statement,
    filter_statements,
    iterate_assignments,
    list_targets,
)
from dse.rtl.signals import SignalDriver, SignalTable
from dse.rtl.value_lowering import ValueLowering
from models.errors import Impossible


class HierarchyLowering:
    """Lowers `component` to `top`, whose interface has all of the component's ports."""

    def __init__(self, component: wiring.Component, clocking: ClockAndReset) -> None:
        self.signals, self._clocking = SignalTable(), clocking
        self._fragments: dict[Module, Fragment] = {}
        self.fragment = Fragment.get(component, None)
        self.top = self._declare_module(self.fragment, (), None)
        ports = list(_iterate_ports(component))
        for _, flow, signal in ports:
            if flow is wiring.In:
                self.signals.record_driver(signal, SignalDriver(None))
        for module, fragment in self._fragments.items():
            self._lower_module(module, fragment)
        self.top.interface = {name: self._get_top_port(name, signal) for name, _, signal in ports}

    def _declare_module(self, fragment: Fragment, path: tuple[str, ...], parent: Module | None) -> Module:
        """Create the modules at and below `fragment`, and record which signals each of them drives."""
        origin = (fragment.origins or [None])[0]
        module = Module(path, parent, _get_docstring(origin))
        self._fragments[module] = fragment
        for domain, statements in fragment.statements.items():
            if domain not in ("comb", "sync"):
                raise Impossible(f"the clock domain {domain} is not supported; use only comb and sync")
            for statement in statements:
                self.signals.record_driver(statement, SignalDriver(module, domain == "sync"))
        for index, (child, name, _) in enumerate(fragment.subfragments):
            if isinstance(child, MemoryInstance):
                for port in child._read_ports:
                    self.signals.record_driver(port._data, SignalDriver(module, port._domain != "comb"))
            elif isinstance(child, Instance):
                for value, direction in child.ports.values():
                    if direction == "o":
                        self.signals.record_driver(value, SignalDriver(module))
            else:
                module.children.append(self._declare_module(child, (*path, name or f"unit{index}"), module))
        return module

    def _lower_module(self, module: Module, fragment: Fragment) -> None:
        origin, builder = (fragment.origins or [None])[0], LogicBuilder()
        if isinstance(origin, wiring.Component):
            for name, _, signal in _iterate_ports(origin):
                for net in self.signals.list_nets(signal):
                    module.interface[name + net.name.removeprefix(signal.name)] = net
        leaves = [
            (child, name)
            for child, name, _ in fragment.subfragments
            if isinstance(child, Instance | MemoryInstance)
        ]
        roots = [statement for statements in fragment.statements.values() for statement in statements]
        for leaf, _ in leaves:
            roots += (
                list_memory_inputs(leaf)
                if isinstance(leaf, MemoryInstance)
                else [value for value, _ in leaf.ports.values()]
            )
        lowering = ValueLowering(builder, roots, partial(self._read_signal, builder))
        combinational = lowering.lower_statements(fragment.statements.get("comb", ()))
        module.clocked_statements = lowering.lower_statements(fragment.statements.get("sync", ()))
        self._resolve_assignments(builder, combinational)
        for index, (leaf, name) in enumerate(leaves):
            if isinstance(leaf, MemoryInstance):
                comments = getattr(origin, "row_comments", ())
                lower_memory(leaf, name or f"memory{index}", comments, module, builder, lowering)
                continue
            inputs, outputs = (
                {
                    port: lowering.lower_value(value).bits
                    for port, (value, kind) in leaf.ports.items()
                    if kind == direction
                }
                for direction in "io"
            )
            module.external_instances.append(
                ExternalInstance(leaf.type, name or f"instance{index}", leaf.parameters, inputs, outputs)
            )

    def _read_signal(self, builder: LogicBuilder, signal: ast.Value) -> Bits:
        if isinstance(signal, ast.ClockSignal):
            return Bits.from_node(self._clocking.clock)
        if isinstance(signal, ast.ResetSignal):
            pin = Bits.from_node(self._clocking.reset)
            return builder.build_not(pin) if self._clocking.is_reset_active_low else pin
        return self.signals.read_signal(signal)

    def _resolve_assignments(self, builder: LogicBuilder, statements: Sequence[Statement]) -> None:
        """Give each net that `statements` assign its value as one expression."""
        by_target: defaultdict[Net, list[Statement]] = defaultdict(list)
        for statement in statements:
            for target in list_targets([statement]):
                by_target[target] += filter_statements([statement], {target})
        for net, own_statements in by_target.items():
            bounds = {0, net.width}
            for assignment in iterate_assignments(own_statements):
                bounds |= {assignment.start, assignment.start + assignment.value.width}
            initial = self.signals.initial_values[net]
            net.value = Bits.concatenate(
                _evaluate_range(builder, own_statements, start, initial.select(start, stop))
                for start, stop in pairwise(sorted(bounds))
            )

    def _get_top_port(self, name: str, signal: ast.Signal) -> Net:
        """Return the one net of a port of the top module, which a constant or split output lacks so far."""
        bits = self.signals.read_signal(signal)
        if isinstance(bits.node, Net):
            return bits.node
        net = Net(name, bits.width, signal.duid, self.top, bits)
        self.top.nets.append(net)
        return net


def _evaluate_range(builder: LogicBuilder, statements: Sequence[Statement], start: int, value: Bits) -> Bits:
    """Return the bits from `start` of the one target of `statements`, which are `value` before them."""
    for statement in statements:
        if not isinstance(statement, Assignment):
            values = [_evaluate_range(builder, body, start, value) for body in statement.bodies]
            value = builder.build_case(statement.selector, statement.labels, values)
        elif 0 <= (offset := start - statement.start) < statement.value.width:
            value = statement.value.select(offset, offset + value.width)
    return value


def _iterate_ports(component: wiring.Component) -> Iterator[tuple[str, wiring.Flow, ast.Signal]]:
    """Yield each port's name, without the underscore that avoids a name which Amaranth reserves."""
    for path, member, value in component.signature.flatten(component):
        if isinstance(signal := ast.Value.cast(value), ast.Signal) and len(signal):
            yield "__".join(map(str, path)).removesuffix("_"), member.flow, signal


def _get_docstring(origin: object) -> str:
    """Return the docstring of the generator `origin`, which an instance may set for itself."""
    is_generator = origin is not None and not type(origin).__module__.startswith("amaranth.")
    return inspect.cleandoc(origin.__doc__ or "") if is_generator else ""
