"""Full-width units around a register file. A command is registered, and reads its operands a cycle later."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring

from generators.core.config import CoreConfig
from generators.core.datapath import Datapath, DatapathInterface, TracedSignal
from generators.core.encoding import MicrocodeEncoding, UnitModel
from generators.core.full_width.register_file import RegisterConnectivity, RegisterFile
from generators.core.full_width.unit_models import FullWidthModel, FullWidthUnits, build_unit_models
from generators.lib.logic import (
    add_control_register,
    add_data_register,
    add_wire,
    build_one_hot_mux,
    reduce_tree,
)
from generators.lib.memories import Rom, add_rom
from generators.lib.naming import name_value
from generators.lib.register_pool import RegisterPool
from generators.units.inverters import Inverter
from generators.units.linear_combination import LinearCombinationUnit, LinearForm
from generators.units.multipliers import Multiplier
from models.arithmetic.intervals import Interval
from models.arithmetic.signed_digits import recode_signed_digits
from models.compiler.machine import DividerTiming, FunctionalUnit, Machine
from models.ecc.curves import Curve
from models.ir import operands as ir

#: No unit in the register pool needs this many bits above `word_width`. Unused bits are not built.
_POOL_GUARD_BITS = 4


@dataclass(eq=False)
class FullWidthDatapath(Datapath):
    """Multipliers, the SAU and an optional inverter, on registers of `word_width` bits."""

    curve: Curve
    field_multiplier: Multiplier
    inverter: Inverter | None
    config: CoreConfig
    word_width: int

    @cached_property
    def units(self) -> FullWidthUnits:
        return build_unit_models(self.curve, self.config, self.field_multiplier, self.word_width)

    @cached_property
    def machine(self) -> Machine:
        units, inverter, divider = self.units, self.inverter, None
        if inverter:
            divider = DividerTiming(inverter.cycles, inverter.worst, bool(inverter.options.constant_time))
        return Machine(
            units.list_all(),
            Interval(0, 2**self.word_width - 1),
            divider,
            self.config.overlap,
        )

    @property
    def radices(self) -> tuple[int, int]:
        return self.field_multiplier.radix, 1

    @property
    def machine_key(self) -> Hashable:
        variant = self.field_multiplier
        return variant.interval, variant.latency, variant.radix > 1, variant.reduces_fully

    def widen_registers(self) -> FullWidthDatapath:
        # Fully reduced operands stay below p, however wide the other values in the registers are.
        variant = self.field_multiplier
        if not variant.reduces_fully:
            variant = replace(variant, width=variant.width + 1)
        return replace(self, word_width=self.word_width + 1, field_multiplier=variant)

    def count_resources(self, encoding: MicrocodeEncoding) -> dict[str, int]:
        connectivity, mod_n_word = self._compute_connectivity(encoding), self.config.mod_n_word
        # Each distinct (port, row index, signed digit) is a multiplexer input of an adder row of the SAU.
        sau_inputs = {
            (port, *row)
            for form in self._list_sau_forms(encoding)
            for port, coefficient in enumerate(form.coefficients)
            for row in enumerate(recode_signed_digits(coefficient))
        }
        sau_rows = {sau_input[:2] for sau_input in sau_inputs}
        word_counts = {
            "register_bits": encoding.microcode.register_count + len(connectivity.reads) - 2,
            "multiplexer_bits": sum(map(len, [*connectivity.reads, *connectivity.writes])) + len(sau_inputs),
            "adder_bits": len(sau_rows) + (6 if self.field_multiplier.reduces_fully else 2),
            "mod_n_bits": 6 + mod_n_word if mod_n_word else 0,
        }
        return {name: count * self.word_width for name, count in word_counts.items()}

    def list_traced_signals(self, encoding: MicrocodeEncoding) -> list[TracedSignal]:
        # An address register is optimised away if it is always 0, or if it selects only the constant 0.
        paths: list[tuple[str, ...]] = []
        for port, sources in enumerate(_list_read_port_sources(encoding)):
            registers = [source for source in sources if isinstance(source, ir.VirtualRegister)]
            if registers and any(map(encoding.encode_source, sources)):
                paths.append(("registers", f"read_address{port}"))
            if any(source not in (*registers, 0) for source in sources):
                paths.append((f"operand_source{port}",))
        return [TracedSignal(path, saturation=encoding.microcode.register_count) for path in paths]

    def build(self, m: Module, core: DatapathInterface) -> None:
        encoding, is_ram = core.encoding, self.config.storage == "ram"
        commands = {unit: core.sequencer.get_command(unit) for unit in encoding.units}
        addresses = [address for command in commands.values() for address in command.sources]
        layout = data.StructLayout({"valid": 1, "target": encoding.target_enum, "data": self.word_width})
        m.submodules.registers = registers = RegisterFile(
            self._compute_connectivity(encoding),
            encoding.microcode.register_count,
            layout,
            encoding.source_enum,
            is_ram=is_ram,
            forwarding=self.config.forwarding,
            isolation=self.config.isolation,
        )

        # Each unit has its own read ports and its own result bus.
        read_data = iter(registers.data)
        buses: dict[FunctionalUnit, data.View] = {}
        components: dict[FunctionalUnit, wiring.Component] = {}
        for unit, command in commands.items():
            buses[unit] = Signal(layout, name=f"{unit.name}_bus")
            components[unit] = _add_unit(
                m, core, unit, [next(read_data) for _ in command.sources], buses[unit]
            )
        results = [bus.as_value() for bus in buses.values()]
        if is_ram:
            results = [
                name_value(
                    "shared_bus", build_one_hot_mux((bus.valid, bus.as_value()) for bus in buses.values())
                )
            ]
        m.d.comb += [port.eq(result) for port, result in zip(registers.write_buses, results, strict=True)]

        # Every write to a target other than a register passes through the SAU.
        sau_bus, inputs = buses[self.units.sau], dict(core.inputs)
        sink_enables = _connect_sinks(m, core, sau_bus)
        pooled_units = {
            unit.name: components[unit] for unit in self.units.scalar_multipliers if unit in components
        }
        if self.inverter:
            inverter = _add_inverter(m, core, self.inverter, sau_bus, sink_enables)
            inputs[ir.QUOTIENT] = inverter.result
            pooled_units["inverter"] = inverter
        if self.config.shared_storage:
            pool_width = self.word_width + _POOL_GUARD_BITS
            pooled_units |= {f"recoder{index}": recoder for index, recoder in enumerate(core.recoders)}
            m.submodules.scalar_unit = RegisterPool(pooled_units, pool_width)

        for port, (address, sources) in enumerate(
            zip(addresses, _list_read_port_sources(encoding), strict=True)
        ):
            m.d.comb += registers.source[port].eq(address)
            external_data = self._read_external_sources(m, core, port, address, sources, inputs)
            m.d.comb += registers.external_data[port].eq(external_data)

    def _list_sau_forms(self, encoding: MicrocodeEncoding) -> list[LinearForm]:
        return encoding.get_modes(self.units.sau)

    def _compute_connectivity(self, encoding: MicrocodeEncoding) -> RegisterConnectivity:
        def list_register_indices(locations: Iterable[object]) -> list[int]:
            return sorted(
                {location.index for location in locations if isinstance(location, ir.VirtualRegister)}
            )

        targets_by_bus = [
            [op.destination for op in encoding.microcode.iterate_unit_ops(unit)] for unit in encoding.units
        ]
        if self.config.storage == "ram":
            targets_by_bus = [[target for targets in targets_by_bus for target in targets]]
        return RegisterConnectivity(
            reads=list(map(list_register_indices, _list_read_port_sources(encoding))),
            writes=list(map(list_register_indices, targets_by_bus)),
        )

    def _read_external_sources(
        self,
        m: Module,
        core: DatapathInterface,
        port: int,
        next_address: Value,
        sources: Sequence[ir.Operand],
        inputs: Mapping[ir.InputSlice, Value],
    ) -> Value:
        """Return, a cycle later, the one of `sources` at `next_address`, or zero if that is a register."""
        encoding = core.encoding
        address = add_data_register(m, f"operand_source{port}", next_address, shape=encoding.source_enum)
        cases = [
            (
                address == encoding.encode_source(source),
                inputs[source] if isinstance(source, ir.InputSlice) else source,
            )
            for source in sources
            if isinstance(source, ir.InputSlice | int)
        ]
        if any(isinstance(source, ir.TableLookup) for source in sources):
            first = encoding.define_source_bound("first_table", encoding.first_table_source)
            description = "The coordinates of the precomputed points."
            rom = Rom(
                encoding.table_entries,
                self.curve.p.bit_length(),
                description,
                encoding.describe_table_entries(),
            )
            index, enable = next_address - first, Value.cast(1)
            # A gated ROM keeps its last word, which in a signer would reveal a digit of the nonce.
            if self.config.isolation and not self.config.signing:
                enable = add_wire(m, "reads_table", next_address >= first)
                index = Mux(enable, index, 0)
            entry = add_rom(m, "point_rom", rom, index, enable)
            cases.append((address >= first, entry))
        if core.key_cache and any(isinstance(source, ir.KeyCacheWord) for source in sources):
            first = encoding.define_source_bound("first_key_cache", encoding.first_key_cache_source)
            end = encoding.define_source_bound("first_constant", encoding.first_constant_source)
            m.d.comb += core.key_cache.address.eq(next_address - first)
            if core.key_cache.is_sram:
                m.d.comb += core.key_cache.read.eq((next_address >= first) & (next_address < end))
            cases.append(((address >= first) & (address < end), core.key_cache.data))
        return build_one_hot_mux(cases)


def _list_read_port_sources(encoding: MicrocodeEncoding) -> list[list[ir.Operand]]:
    """Return the sources that each read port of the register file reads."""
    return [sources for unit in encoding.units for sources in encoding.list_port_sources(unit)]


def _add_unit(
    m: Module, core: DatapathInterface, unit: UnitModel[Hashable], operands: list[Value], bus: data.View
) -> wiring.Component:
    """Add and return the component for `unit`, which reads `operands` and drives the result bus `bus`."""
    encoding, command, tag_width = core.encoding, core.sequencer.get_command(unit), len(bus.target)
    assert isinstance(unit, FullWidthModel)
    component = unit.create_component(encoding.get_modes(unit), tag_width)
    if not isinstance(component, LinearCombinationUnit):
        ports = component.a, component.b, component.c
        m.d.comb += [port.eq(operand) for port, operand in zip(ports, operands, strict=False)]
    else:
        m.d.comb += component.operands.eq(Cat(operands))
        for index, flag in enumerate(core.sequencer.flags):
            enable = bus.valid & (bus.target == encoding.encode_target(ir.Flag(index)))
            m.d.comb += flag.eq(add_data_register(m, f"flag{index}", component.negative, enable))
    m.submodules[unit.name] = component
    m.d.comb += [
        component.start.eq(add_control_register(m, f"{unit.name}_start", command.valid)),
        component.mode.eq(add_data_register(m, f"{unit.name}_mode", command.mode)),
        component.tag.eq(add_data_register(m, f"{unit.name}_target", command.target)),
        bus.eq(Cat(component.done, component.done_tag, component.result)),
    ]
    return component


def _connect_sinks(m: Module, core: DatapathInterface, bus: data.View) -> dict[ir.Destination | None, Value]:
    """Connect `bus` to the recoders, the outputs and the key cache. Return the write enable of every sink."""
    encoding = core.encoding
    enables: dict[ir.Destination | None, Value] = {}
    for sink in encoding.sinks:
        target = encoding.target_enum(encoding.encode_target(sink))
        enables[sink] = add_wire(m, f"write_{target.name}", bus.valid & (bus.target == target.value))
    m.d.comb += core.write_data.eq(bus.data)
    m.d.comb += [port.eq(enables[sink]) for sink, port in core.write_enables.items()]
    if core.key_cache:
        first = encoding.define_target_bound("first_key_cache", encoding.first_key_cache_target)
        m.d.comb += core.key_cache.write.eq(bus.valid & (bus.target >= first))
        m.d.comb += core.key_cache.write_address.eq(bus.target - first)
    return enables


def _add_inverter(
    m: Module,
    core: DatapathInterface,
    variant: Inverter,
    bus: data.View,
    sink_enables: Mapping[ir.Destination | None, Value],
) -> wiring.Component:
    """Add and return `variant`'s component, for only the moduli that the program divides by."""
    denominators = [sink for sink in core.encoding.sinks if isinstance(sink, ir.DividerDenominator)]
    moduli = tuple(denominator.modulus for denominator in denominators)
    m.submodules.inverter = inverter = replace(variant, moduli=moduli).create_component()
    starts = [sink_enables[sink] for sink in denominators]
    index_bits = (
        reduce_tree(Value.__or__, [start for index, start in enumerate(starts) if index >> bit & 1])
        for bit in range(len(inverter.which))
    )
    m.d.comb += [
        inverter.load.eq(sink_enables[ir.DividerNumerator()]),
        inverter.start.eq(reduce_tree(Value.__or__, starts)),
        inverter.which.eq(Cat(index_bits)),
        inverter.a.eq(bus.data),
        inverter.b.eq(bus.data),
        core.sequencer.divider_idle.eq(~inverter.busy),
    ]
    return inverter
