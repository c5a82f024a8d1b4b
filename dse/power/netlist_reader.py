"""Reads the structural Verilog that the Liberty flow writes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from dse.flows.asic.arrays import Ints
from dse.flows.asic.register_map import RegisterMap
from dse.flows.hierarchy import split_modules

_PORT = re.compile(r"^  (input|output) (?:\[(\d+):0\] )?(\S+ ?);", re.MULTILINE)
_INSTANCE = re.compile(r"^  \\?(\S+) +\\?(\S+) +\((\..*)\);$", re.MULTILINE)
_CONNECTION = re.compile(r"\.\\?([^\s(]+) ?\(([^)]*)\)")
_ASSIGNMENT = re.compile(r"^  assign (.+?) = (.+);$", re.MULTILINE)


@dataclass(frozen=True)
class InstanceGroup:
    """Instances of one `cell`, all in one module."""

    cell: str
    #: Their indices in the order of the text.
    instances: Ints
    #: By pin and instance. An unconnected pin has a net of its own. A bus has one pin for each bit, `D[3]`.
    nets: dict[str, Ints]

    def get_bus_nets(self, bus: str) -> Ints:
        """Return the nets on the pin or bus `bus`, by instance and bit."""
        return np.stack([nets for pin, nets in self.nets.items() if pin.partition("[")[0] == bus], axis=1)


@dataclass
class NetlistModule:
    #: The number of each net that has a name, by its Verilog expression.
    nets: dict[str, int]
    #: The net of each port bit, by a name such as `start[0]`.
    inputs: dict[str, int] = field(default_factory=dict)
    outputs: dict[str, int] = field(default_factory=dict)
    groups: list[InstanceGroup] = field(default_factory=list)
    #: The instances of this module in the top module, if it is a replicated core.
    replicas: list[str] = field(default_factory=list)


class StructuralNetlist:
    """The netlist in `text`, with one statement on each line. Nets are numbered, from the constants 0 and 1.

    Only the first instance of a replicated core is expanded. The pins of the others count as ports of the top
    module, such as `core1.start[0]`.
    """

    def __init__(self, text: str) -> None:
        self._numbers, self._assignments = count(2), list[tuple[int, int]]()
        #: The name of each cell instance within its module.
        self.instance_names: list[str] = []
        #: By name, with the top module last.
        self.modules: dict[str, NetlistModule] = {}
        inverted_bits = {}
        for name, module_text in split_modules(text).items():
            self.modules[name] = self._read_module(module_text)
            inverted_bits[name] = RegisterMap.parse_comments(module_text).inverted
        *_, self.top = self.modules.values()
        self.net_count = next(self._numbers)
        #: The target and the source of each continuous assignment.
        self.assignments = np.array(self._assignments, np.int32).reshape(-1, 2)
        self.groups = [group for module in self.modules.values() for group in module.groups]
        #: By cell instance: how many copies of it the design has, and the path of the first one's module.
        self.copy_counts = np.ones(len(self.instance_names))
        self._prefixes = np.full(len(self.instance_names), "", object)
        #: The register bits whose flip-flop loads their complement.
        self.inverted_bits: set[str] = set()
        for name, module in self.modules.items():
            prefix = f"{module.replicas[0]}." if module.replicas else ""
            self.inverted_bits |= {prefix + bit for bit in inverted_bits[name]}
            for group in module.groups:
                self.copy_counts[group.instances] = len(module.replicas) or 1
                self._prefixes[group.instances] = prefix

    def list_instance_paths(self, group: InstanceGroup) -> list[str]:
        return [self._prefixes[index] + self.instance_names[index] for index in group.instances]

    def _read_module(self, text: str) -> NetlistModule:
        numbers = self._numbers
        nets: dict[str, int] = defaultdict(numbers.__next__, {"1'b0": 0, "1'b1": 1})
        module = NetlistModule(nets)
        for direction, top_bit, name in _PORT.findall(text):
            ports = module.inputs if direction == "input" else module.outputs
            for index in range(int(top_bit or 0) + 1):
                bit_name = f"{name.strip().removeprefix('\\')}[{index}]"
                ports[bit_name] = nets[f"{name}[{index}]" if top_bit else name]

        rows: dict[tuple[str, tuple[str, ...]], list[int]] = defaultdict(list)
        for match in _INSTANCE.finditer(text):
            cell, name, body = match.groups()
            connections = _CONNECTION.findall(body)
            pins, expressions = zip(*(_split_buses(connections) if "{" in body else connections), strict=True)
            pin_nets = [nets[net] if net else next(numbers) for net in expressions]
            if cell in self.modules:
                self._connect_core(module, self.modules[cell], name, dict(zip(pins, pin_nets, strict=True)))
            else:
                rows[cell, pins] += [len(self.instance_names), *pin_nets]
                self.instance_names.append(name)
        for (cell, pins), values in rows.items():
            instances, *columns = np.array(values, np.int32).reshape(-1, len(pins) + 1).T.copy()
            module.groups.append(InstanceGroup(cell, instances, dict(zip(pins, columns, strict=True))))
        self._assignments += [(nets[target], nets[source]) for target, source in _ASSIGNMENT.findall(text)]
        module.nets = dict(nets)
        return module

    def _connect_core(self, top: NetlistModule, core: NetlistModule, name: str, nets: dict[str, int]) -> None:
        for pin, net in nets.items():
            bit = pin if pin.endswith("]") else f"{pin}[0]"
            if not core.replicas:
                self._assignments.append(
                    (core.inputs[bit], net) if bit in core.inputs else (net, core.outputs[bit])
                )
            elif pin != "clk":
                (top.outputs if bit in core.inputs else top.inputs)[f"{name}.{bit}"] = net
        core.replicas.append(name)


def _split_buses(connections: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Yield `connections` with one pair for each bit of a concatenation."""
    for pin, expression in connections:
        if expression.startswith("{"):
            bits = reversed(expression[1:-1].split(", "))
            yield from ((f"{pin}[{index}]", net) for index, net in enumerate(bits))
        else:
            yield pin, expression
