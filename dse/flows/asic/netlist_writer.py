"""Writes a `GateNetlist` as structural Verilog."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from dse.flows.asic.liberty.library import INPUT, OUTPUT
from dse.flows.asic.liberty.verilog_models import escape_identifier
from dse.flows.asic.netlist import GateNetlist
from dse.flows.asic.register_map import RegisterMap
from dse.flows.asic.ties import TieNetwork
from dse.flows.word_netlist import BlackBox


def emit_netlist(
    netlist: GateNetlist,
    top: str,
    ports: Mapping[str, Sequence[int]],
    instance_names: Mapping[int, str],
    ties: TieNetwork,
    register_map: RegisterMap,
    black_boxes: Sequence[BlackBox] = (),
) -> str:
    """Return the module `top`, after the comments of `register_map`.

    `ports` gives the `origin` of each bit of each port, and `instance_names` the name of some origins.
    The ports that stand for pins of `black_boxes` become connections of those instances.
    """
    pins = {name: ports[name] for black_box in black_boxes for name in black_box.ports.values()}
    ports = {name: origins for name, origins in ports.items() if name not in pins}
    writer = _NetlistWriter(netlist, ports, pins, ties)
    lines = [
        *register_map.format_comments(),
        f"module {top} ({', '.join(map(escape_identifier, ports))});",
        *writer.emit_declarations(),
        *writer.emit_instances(instance_names),
        *writer.emit_macros(instance_names),
        *map(writer.emit_black_box, black_boxes),
        *writer.emit_output_assignments(),
    ]
    return "\n".join([*lines, "endmodule\n"])


class _NetlistWriter:
    def __init__(
        self,
        netlist: GateNetlist,
        ports: Mapping[str, Sequence[int]],
        pins: Mapping[str, Sequence[int]],
        ties: TieNetwork,
    ) -> None:
        self._netlist, self._ties = netlist, ties
        terminals = np.flatnonzero(np.isin(netlist.cell, (INPUT, OUTPUT)))
        gate_of = dict(zip(netlist.origin[terminals].tolist(), terminals.tolist(), strict=True))
        self._port_gates = {
            escape_identifier(port): [gate_of[origin] for origin in origins]
            for port, origins in ports.items()
        }
        self._pin_gates = {pin: [gate_of[origin] for origin in origins] for pin, origins in pins.items()}
        prefix = "n"
        while any(name.startswith(prefix) and name[len(prefix) :].lstrip("g").isdigit() for name in ports):
            prefix += "_"
        self._prefix = prefix
        # Tie cells are numbered after the gates.
        net_count = 2 * (len(netlist) + len(ties.instances))
        self._net_names = ["1'b0", "1'b1", *(f"{prefix}{net}" for net in range(2, net_count))]
        self._is_wire = np.bincount(netlist.inputs.ravel(), minlength=net_count) > 0
        self._is_wire[:2], self._is_wire[2 * len(netlist) :: 2] = False, True
        self._is_wire[2 * np.flatnonzero(netlist.cell == INPUT)] = True
        self._macro_pins = dict.fromkeys(netlist.list_macro_pins().tolist())
        for gate in self._macro_pins:
            self._is_wire[2 * gate] = bool(netlist.library.interfaces[netlist.cell[gate]].outputs)
        for gate, bit in self._iter_port_bits(INPUT):
            self._net_names[2 * gate], self._is_wire[2 * gate] = bit, False

    def _iter_port_bits(self, terminal: int) -> Iterator[tuple[int, str]]:
        """Yield the gate and the Verilog expression of each port bit whose cell is `terminal`."""
        for name, gates in self._port_gates.items():
            if self._netlist.cell[gates[0]] == terminal:
                for index, gate in enumerate(gates):
                    yield gate, f"{name}[{index}]" if len(gates) > 1 else name

    def _get_source_name(self, gate: int, pin: str, net: int) -> str:
        """Return the name of `net` at `pin` of `gate`. A constant comes from that pin's tie cell, if any."""
        if net <= 1 and (tie := self._ties.drivers.get((gate, pin))) is not None:
            net = 2 * (len(self._netlist) + tie)
        return self._net_names[net]

    def emit_declarations(self) -> Iterator[str]:
        for name, gates in self._port_gates.items():
            direction = "input" if self._netlist.cell[gates[0]] == INPUT else "output"
            yield f"  {direction} {f'[{len(gates) - 1}:0] ' * (len(gates) > 1)}{name};"
        yield from (f"  wire {self._net_names[net]};" for net in np.flatnonzero(self._is_wire).tolist())

    def emit_macros(self, instance_names: Mapping[int, str]) -> Iterator[str]:
        """Yield each macro, from the gates `<instance>/<bit>` of the cells `<macro>/<pin>`."""
        netlist = self._netlist
        for instance, gates in netlist.group_macro_pins(instance_names).items():
            pins: dict[str, dict[int, str]] = {}
            for gate in gates:
                cell = netlist.library.cells[netlist.cell[gate]]
                (macro, _, pin), inputs = cell.name.partition("/"), cell.interface.inputs
                bit = int(instance_names[int(netlist.origin[gate])].rpartition("/")[2])
                net = netlist.inputs[gate, inputs.index(pin)] if pin in inputs else 2 * gate
                pins.setdefault(pin, {})[bit] = self._get_source_name(gate, pin, net)
            buses = {pin: [nets[bit] for bit in sorted(nets)] for pin, nets in pins.items()}
            yield _format_bus_instance(macro, instance, buses)

    def emit_instances(self, instance_names: Mapping[int, str]) -> Iterator[str]:
        netlist, net_names, is_wire = self._netlist, self._net_names, self._is_wire.tolist()

        def format_instance(cell_name: str, gate: int, origin: int, nets: Mapping[str, str]) -> str:
            name = escape_identifier(instance_names.get(origin) or f"{self._prefix}g{gate}")
            connections = ", ".join(f".{escape_identifier(pin)}({net})" for pin, net in nets.items())
            return f"  {escape_identifier(cell_name)} {name} ({connections});"

        rows = zip(netlist.cell.tolist(), netlist.inputs.tolist(), netlist.origin.tolist(), strict=True)
        for gate, (cell_index, inputs, origin) in enumerate(rows):
            if cell_index > OUTPUT and gate not in self._macro_pins:
                cell = netlist.library.cells[cell_index]
                interface = cell.interface
                sources = (*zip(interface.inputs, inputs, strict=False), *interface.tied_inputs)
                nets = {pin: self._get_source_name(gate, pin, net) for pin, net in sources}
                nets |= {
                    pin: net_names[net] * is_wire[net] for net, pin in enumerate(interface.outputs, 2 * gate)
                }
                yield format_instance(
                    cell.name, gate, origin, nets | dict.fromkeys(interface.unused_outputs, "")
                )
        for gate, (tie, _) in enumerate(self._ties.instances, len(netlist)):
            nets = dict.fromkeys(tie.outputs, "") | {tie.pin: net_names[2 * gate]}
            yield format_instance(tie.name, gate, 0, nets)

    def _get_terminal_net_name(self, gate: int) -> str:
        if self._netlist.cell[gate] == INPUT:
            return self._net_names[2 * gate]
        (pin,) = self._netlist.library.interfaces[OUTPUT].inputs
        return self._get_source_name(gate, pin, self._netlist.inputs[gate, 0])

    def emit_black_box(self, black_box: BlackBox) -> str:
        buses = {
            port: list(map(self._get_terminal_net_name, self._pin_gates[pin]))
            for port, pin in black_box.ports.items()
        }
        return _format_bus_instance(black_box.module, black_box.name, buses)

    def emit_output_assignments(self) -> Iterator[str]:
        for gate, bit in self._iter_port_bits(OUTPUT):
            yield f"  assign {bit} = {self._get_terminal_net_name(gate)};"


def _format_bus_instance(module: str, name: str, buses: Mapping[str, Sequence[str]]) -> str:
    """Return an instance of `module`. `buses` has the nets of each port, the least significant first."""
    connections = (
        f".{port}({{{', '.join(reversed(nets))}}})" if len(nets) > 1 else f".{port}({nets[0]})"
        for port, nets in buses.items()
    )
    return f"  {module} {escape_identifier(name)} ({', '.join(connections)});"
