"""The full-width register file, with only the connections that the microcode uses."""

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from generators.lib.logic import add_data_register, add_wire, build_one_hot_mux
from generators.lib.memories import Ram
from generators.lib.naming import define_constant, name_value


@dataclass(frozen=True)
class RegisterConnectivity:
    """The indices of the registers that each read port reads, and that each write bus writes."""

    reads: Sequence[Sequence[int]]
    writes: Sequence[Sequence[int]]


class RegisterFile(wiring.Component):
    """The register file: flip-flops with only the connections that the microcode uses, or a RAM.

    Ports:
        write_buses: Each writes its `data` to register `target` while `valid` is high.
        source: The source number for each read port.
        external_data: For each read port, the value of a source that is not a register, and otherwise zero.
        data: For each read port, the register's value or `external_data`. In a core with forwarding, a
            value that a bus is writing to that register in the same cycle takes priority.

    Latency: 1 cycle from `source` to `data`; `external_data` is combinational.
    """

    def __init__(
        self,
        connectivity: RegisterConnectivity,
        register_count: int,
        bus_layout: data.StructLayout,
        source_shape: ShapeLike,
        *,
        is_ram: bool,
        forwarding: bool,
        isolation: bool,
    ) -> None:
        self._connectivity, self._register_count, self._isolation = connectivity, register_count, isolation
        self._is_ram, self._forwarding, self._source_shape = is_ram, forwarding, source_shape
        self._width, port_count = bus_layout["data"].width, len(connectivity.reads)
        super().__init__(
            {
                "write_buses": In(bus_layout).array(len(connectivity.writes)),
                "source": In(source_shape).array(port_count),
                "external_data": In(self._width).array(port_count),
                "data": Out(self._width).array(port_count),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, connectivity = Module(), self._connectivity
        addresses = [
            add_data_register(m, f"read_address{port}", source, shape=self._source_shape)
            for port, source in enumerate(self.source)
        ]
        read_data = self._add_ram(m, addresses) if self._is_ram else self._add_flip_flops(m, addresses)
        for port, (address, reads) in enumerate(zip(addresses, connectivity.reads, strict=True)):
            value = read_data[port] | self.external_data[port]
            for index, (bus, writes) in enumerate(zip(self.write_buses, connectivity.writes, strict=True)):
                if self._forwarding and set(reads) & set(writes):
                    hit = bus.valid & (bus.target == address) & self._is_register(port, address)
                    value = Mux(add_wire(m, f"forward_bus{index}_to_port{port}", hit), bus.data, value)
            m.d.comb += self.data[port].eq(value)
        return m

    def _is_register(self, port: int, address: Value) -> Value:
        first_input = define_constant("first_input_source", self._register_count, len(address))
        return name_value(f"port{port}_reads_register", address < first_input)

    def _add_flip_flops(self, m: Module, addresses: list[Signal]) -> list[Value]:
        """Return the register at each of `addresses`, or zero for a source that is not a register."""
        registers = [Signal(self._width, name=f"r{i}", reset_less=True) for i in range(self._register_count)]
        writers: list[list[tuple[Value, Value]]] = [[] for _ in registers]
        for bus, writes in zip(self.write_buses, self._connectivity.writes, strict=True):
            for index in writes:
                writers[index].append((bus.valid & (bus.target == index), bus.data))
        for register, cases in zip(registers, writers, strict=True):
            if self._isolation:
                cases = [
                    (name_value(f"{register.name}_takes_input{index}", select), value)
                    for index, (select, value) in enumerate(cases)
                ]
                # The register's input stays zero while a bus writes to another one.
                cases = [(Cat(select for select, _ in cases).any(), build_one_hot_mux(cases))]
            for select, value in cases:
                with m.If(select):
                    m.d.sync += register.eq(value)
        return [
            build_one_hot_mux((address == index, registers[index]) for index in reads)
            for address, reads in zip(addresses, self._connectivity.reads, strict=True)
        ]

    def _add_ram(self, m: Module, addresses: list[Signal]) -> list[Value]:
        """Return the RAM word at each of `addresses`, or zero for a source that is not a register."""
        depth, (bus,) = self._register_count, self.write_buses
        m.submodules.ram = ram = Ram(
            self._width, depth, len(addresses), transparent=True, description="The registers r0, r1, ..."
        )
        m.d.comb += [
            ram.write.eq(
                bus.valid & (bus.target < define_constant("first_flag_target", depth, len(bus.target)))
            ),
            ram.write_address.eq(bus.target),
            ram.write_data.eq(bus.data),
            *(address.eq(source) for address, source in zip(ram.address, self.source, strict=True)),
        ]
        return [
            Mux(self._is_register(port, address), ram.data[port], 0) for port, address in enumerate(addresses)
        ]
