"""The scope of one Verilog module: its ports, its instances and the name of each of its nets."""

from collections import Counter
from collections.abc import Iterator

from dse.rtl.liveness import Liveness
from dse.rtl.names import Namespace
from dse.rtl.netlist import Bits, Module, Net, Operator, filter_statements, iterate_inputs


class Scope:
    """Names the live nets of `module`. A net that only copies another, or only feeds a port, gets no name."""

    def __init__(self, module: Module, liveness: Liveness, instance_path: tuple[str, ...] = ()) -> None:
        self.module, self.liveness, self.instance_path = module, liveness, instance_path
        self.inputs, self.outputs = liveness.inputs[module], liveness.outputs[module]
        self.nets = [net for net in module.nets if net in liveness.ranges]
        self.statements = filter_statements(module.clocked_statements, set(self.nets))
        self.namespace = Namespace()
        #: The writer adds each operator that has a wire of its own.
        self.names: dict[Net | Operator, str] = {}
        #: Nodes that are written as another net.
        self.aliases: dict[Net | Operator, Net] = {}
        self.ports = self._name_ports()
        self.children = [
            Scope(child, liveness, (*instance_path, self.namespace.allocate_name(child.path[-1])))
            for child in module.children
            if liveness.outputs[child]
        ]
        # A net with the name of its module's own instance would hide that name.
        for name in instance_path[-1:]:
            self.namespace.allocate_name(name)
        self._merge_copies()
        instance_ports = self._list_instance_ports()
        #: Inputs of instances whose value is written in the port connection.
        self.inline_nets = self._select_inline_nets(instance_ports)
        for net in (*self.nets, *(net for child in self.children for net in child.ports)):
            if net not in self.names and net not in self.aliases and net not in self.inline_nets:
                self.names[net] = self.namespace.allocate_name(instance_ports.get(net, net.name))

    def get_value(self, net: Net) -> Bits | None:
        """Return the live bits of the value of `net`, if it is a wire that this module drives."""
        is_driven_here = net.driver is self.module
        return net.value.select(*self.liveness.ranges[net]) if net.value and is_driven_here else None

    def resolve_alias[T: Net | Operator](self, node: T) -> T | Net:
        return self.resolve_alias(self.aliases[node]) if node in self.aliases else node

    def list_root_values(self) -> list[Bits]:
        """Return every value that a statement of this module reads."""
        return [
            *filter(None, map(self.get_value, self.nets)),
            *iterate_inputs(self.statements),
            *(bits for instance in self.module.external_instances for bits in instance.inputs.values()),
        ]

    def iterate_hierarchy(self) -> Iterator[Scope]:
        yield self
        for child in self.children:
            yield from child.iterate_hierarchy()

    def _name_ports(self) -> list[Net]:
        """Name and return the ports: clock and reset, then the component's signature in its order."""
        clocking = self.liveness.clocking
        declared = {net: net.name for net in (clocking.clock, clocking.reset)}
        declared |= {net: name for name, net in self.module.interface.items()}
        used = self.inputs | self.outputs
        ports = [net for net in declared | used if net in used]
        self.names |= {net: self.namespace.allocate_name(declared.get(net, net.name)) for net in ports}
        return ports

    def _merge_copies(self) -> None:
        """Make a copy an alias of its source. The source of an output port takes that port's name."""
        copies = {
            net: source
            for net in self.nets
            if net.value
            and not net.attributes
            and isinstance(source := net.value.node, Net)
            and source.parameter is None
        }
        self.aliases |= {net: source for net, source in copies.items() if net not in self.outputs}
        for net in filter(copies.__contains__, self.outputs):
            source = self.resolve_alias(copies[net])
            is_whole = self.liveness.ranges[source] == self.liveness.ranges[net]
            # A wire that only selects bits, such as a field, keeps its name.
            is_slice = source.value is not None and not source.value.has_operators
            if is_whole and source not in self.names and not source.attributes and not is_slice:
                self.aliases[net], self.names[source] = source, self.names[net]

    def _list_instance_ports(self) -> dict[Net, str]:
        """Return `<instance>_<port>` for each net that is an instance's output or in its signature."""
        names: dict[Net, str] = {}
        for child in self.children:
            prefix = f"{child.instance_path[-1]}_"
            for net in child.ports:
                if net in child.outputs or net in child.module.interface.values():
                    names.setdefault(net, prefix + child.names[net].removeprefix(prefix))
        return names

    def _select_inline_nets(self, instance_ports: dict[Net, str]) -> set[Net]:
        use_counts = Counter[Net | Operator](net for child in self.children for net in child.ports)
        pending = self.list_root_values()
        while pending:
            for source in filter(None, (chunk.source for chunk in pending.pop().chunks)):
                use_counts[source] += 1
                if isinstance(source, Operator) and use_counts[source] == 1:
                    pending += source.select_operands(*self.liveness.ranges[source])
        return {
            net
            for net in instance_ports
            if use_counts[net] == 1
            and net not in self.names
            and not net.attributes
            and (value := self.get_value(net))
            and not value.has_operators
            and len(value.chunks) <= 2
        }
