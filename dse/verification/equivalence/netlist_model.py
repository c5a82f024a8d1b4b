"""The implementation side of the check: a netlist's logic between flip-flops, from its cells' functions."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from dse.flows.asic.liberty.cells import CellInterface, CellRole
from dse.flows.asic.liberty.corners import MultiCornerLibrary
from dse.flows.asic.liberty.functions import BUFFER
from dse.flows.word_netlist import Bit
from dse.runtime.subprocesses import ResourceLimits, run_yosys
from dse.verification.equivalence.aig import FALSE, TRUE, Aig
from dse.verification.equivalence.rtl_model import CombinationalModel, StateUpdate


class NetlistStructureError(Exception):
    """The netlist cannot equal the RTL, or cannot be compared with it, whatever its logic computes."""


@dataclass(eq=False)
class _Instance:
    name: str
    interface: CellInterface
    #: The net on each connected pin.
    nets: dict[str, Bit]

    @property
    def input_pins(self) -> list[str]:
        return [*self.interface.inputs, *dict(self.interface.tied_inputs)]


class CellNetlist:
    """The module `top` of the structural Verilog `text`, which Yosys parses, with the cells of `library`.

    The pins of each instance of `black_box` or of a macro count as ports, named `<instance>.<port>`.
    """

    def __init__(
        self,
        text: str,
        top: str,
        library: MultiCornerLibrary,
        directory: Path,
        limits: ResourceLimits,
        black_box: CellNetlist | None = None,
    ) -> None:
        (directory / "netlist.v").write_text(text, encoding="utf-8")
        run_yosys(
            "read-netlist", "read_verilog netlist.v\nproc\nwrite_json netlist.json\n", directory, limits
        )
        if (module := json.loads((directory / "netlist.json").read_bytes())["modules"].get(top)) is None:
            raise NetlistStructureError(f"the netlist has no module {top}")
        self.top = top
        self._input_ports = [name for name, port in module["ports"].items() if port["direction"] == "input"]
        input_pins = {name: macro.pins.input_names for name, macro in library.macros.items()}
        input_pins |= {black_box.top: black_box._input_ports} if black_box else {}
        self._black_boxes = {
            name: cell["type"] for name, cell in module["cells"].items() if cell["type"] in input_pins
        }
        for name, cell_type in self._black_boxes.items():
            for port, bits in module["cells"].pop(name)["connections"].items():
                direction = "output" if port in input_pins[cell_type] else "input"
                module["ports"][f"{name}.{port}"] = {"direction": direction, "bits": bits}
        self._inputs, self._outputs = (
            {
                f"{name}[{index}]": bit
                for name, port in module["ports"].items()
                if (port["direction"] == "input") == is_input
                for index, bit in enumerate(port["bits"])
            }
            for is_input in (True, False)
        )
        interfaces = library.cell_interfaces
        self._instances: list[_Instance] = []
        #: The cell that drives each net, or None for a port or a constant.
        self._drivers: dict[Bit, _Instance | None] = dict.fromkeys(("0", "1"))
        for name, bit in self._inputs.items():
            self._add_driver(bit, None, name)
        for name, cell in module["cells"].items():
            if (interface := interfaces.get(cell["type"])) is None:
                raise NetlistStructureError(
                    f"{name} is a {cell['type']}, which is not a usable cell of the library"
                )
            instance = _Instance(
                name, interface, {pin: bits[0] for pin, bits in cell["connections"].items() if bits}
            )
            self._instances.append(instance)
            for pin in instance.nets.keys() - instance.input_pins:
                self._add_driver(instance.nets[pin], instance, f"{name}/{pin}")
        sinks = {f"{i.name}/{pin}": i.nets.get(pin) for i in self._instances for pin in i.input_pins}
        for name, net in (sinks | self._outputs).items():
            if net not in self._drivers:
                raise NetlistStructureError(f"{name} has no driver")

    def _add_driver(self, net: Bit, instance: _Instance | None, pin_name: str) -> None:
        if net in self._drivers:
            raise NetlistStructureError(f"{pin_name} drives a net that has another driver")
        self._drivers[net] = instance

    def build_model(
        self, aig: Aig, get_variable: Callable[[str], int], flop_bits: Mapping[str, tuple[str, bool]]
    ) -> CombinationalModel:
        """Add the netlist's logic to `aig`, and return its model. A clock gate becomes an enable.

        `flop_bits` gives, by instance name, a flip-flop's register bit and whether it loads the complement.
        Any other flip-flop is a free variable, so a cone that depends on it cannot be proved.
        """
        literals: dict[Bit, int] = {"0": FALSE, "1": TRUE}
        literals |= {bit: get_variable(name) for name, bit in self._inputs.items()}
        flops = []
        for instance in self._instances:
            if behavior := instance.interface.flip_flop:
                name, is_inverted = flop_bits.get(instance.name, (None, False))
                # The cell's state variable may itself be the complement of what its data pin loads.
                is_inverted ^= (
                    instance.interface.is_inverting ^ behavior.is_complement[instance.interface.outputs[0]]
                )
                state = (get_variable(name) if name else aig.add_input()) ^ is_inverted
                for pin in behavior.is_complement.keys() & instance.nets.keys():
                    literals[instance.nets[pin]] = state ^ behavior.is_complement[pin]
                if name:
                    flops.append((instance, behavior, name, state, is_inverted))

        def read_nets(sink: str, nets: Iterable[Bit]) -> list[int]:
            try:
                return [literals[net] for net in nets]
            except KeyError:
                raise NetlistStructureError(
                    f"{sink} reads a gated clock or an unknown output pin as data"
                ) from None

        def read_pins(instance: _Instance, pins: Iterable[str]) -> list[int]:
            return read_nets(instance.name, (instance.nets[pin] for pin in pins))

        for gate in self._sort_gates():
            interface = gate.interface
            if _is_buffer(gate) and gate.nets[interface.inputs[0]] not in literals:
                continue  # It buffers a gated clock.
            inputs = read_pins(gate, interface.inputs)
            for pin, function in zip(interface.outputs, interface.functions, strict=True):
                if pin in gate.nets:
                    literals[gate.nets[pin]] = aig.build_function(function, inputs)

        outputs = {name: read_nets(name, [bit])[0] for name, bit in self._outputs.items()}
        model = CombinationalModel(set(self._inputs), outputs, {}, self._black_boxes)
        for instance, behavior, name, state, is_inverted in flops:
            enable = TRUE
            for clock_gate in self._trace_clock(instance):
                conditions = read_pins(clock_gate, clock_gate.input_pins[1:])
                enable = aig.build_and(enable, reduce(aig.build_or, conditions))
            loaded = aig.build_function(
                behavior.next_state, [*read_pins(instance, behavior.data_pins), state]
            )
            controls = [FALSE, FALSE]
            for pin, active_level, forced_state in behavior.controls:
                controls[forced_state ^ is_inverted] = read_pins(instance, [pin])[0] ^ active_level ^ 1
            model.registers[name] = StateUpdate(aig.build_mux(enable, state, loaded) ^ is_inverted, *controls)
        return model

    def _sort_gates(self) -> list[_Instance]:
        """Return the combinational cells in topological order."""
        gates = {instance: None for instance in self._instances if instance.interface.role is CellRole.GATE}
        fanins = {
            gate: [
                driver
                for pin in gate.input_pins
                if (driver := self._drivers[gate.nets[pin]]) and driver in gates
            ]
            for gate in gates
        }
        try:
            return list(TopologicalSorter(fanins).static_order())
        except CycleError as error:
            raise NetlistStructureError(f"{error.args[1][0].name} is in a combinational loop") from None

    def _trace_clock(self, flop: _Instance) -> list[_Instance]:
        """Return the clock gates between the port `clk` and `flop`."""
        path = [flop]
        while (net := path[-1].nets[path[-1].interface.inputs[0]]) != self._inputs.get("clk[0]"):
            driver = self._drivers[net]
            if (
                driver is None
                or driver in path
                or not (_is_buffer(driver) or driver.interface.role is CellRole.CLOCK_GATE)
                or driver.nets.get(driver.interface.outputs[0]) != net
            ):
                raise NetlistStructureError(
                    f"{flop.name} is not clocked by `clk` through buffers and clock gates"
                )
            path.append(driver)
        return [instance for instance in path if instance.interface.role is CellRole.CLOCK_GATE]


def _is_buffer(instance: _Instance) -> bool:
    return len(instance.interface.inputs) == 1 and instance.interface.functions == (BUFFER,)
