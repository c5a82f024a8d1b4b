"""The numbering of modes, sources and targets in microcode."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple, cast

from amaranth import Const
from amaranth.lib import data, enum

from generators.lib.naming import define_constant, define_enum
from generators.lib.sequences import deduplicate
from models.compiler.disassembly import format_operand
from models.compiler.machine import FunctionalUnit
from models.compiler.microcode import Microcode
from models.ir.operands import (
    Destination,
    DividerDenominator,
    Flag,
    InputSlice,
    KeyCacheWord,
    Operand,
    TableLookup,
    VirtualRegister,
)
from models.ir.ops import Op


class DecodedOp[Mode: Hashable](NamedTuple):
    """An operation as its unit executes it. An operation with a selector has a second, alternative mode."""

    modes: tuple[Mode, ...]
    sources: tuple[Operand, ...]


class UnitModel[Mode: Hashable](FunctionalUnit):
    """The compiler's model of a unit that takes commands from the sequencer. Each selects a `Mode`."""

    @abstractmethod
    def decode_op(self, op: Op) -> DecodedOp[Mode]:
        """Return the modes of `op`, and the source for each operand port."""

    @abstractmethod
    def define_mode_enum(self, modes: Sequence[Mode]) -> enum.EnumType:
        """Return the shape of an index into `modes`, with a name for each."""


def name_location(location: Operand | Destination) -> str:
    """Return the name of `location` in the disassembly, as an identifier."""
    return format_operand(location).replace(".", "_")


class MicrocodeEncoding:
    """Assigns a number to each source, target and mode that `microcode` uses.

    Sources are numbered in this order: registers, inputs, key cache words, single constants, constant tables.
    Targets are numbered in this order: registers, flags, sinks, key cache words. A sink is a register inside
    a recoder, the inverter or an output.
    """

    def __init__(self, microcode: Microcode) -> None:
        self.microcode = microcode
        units = [unit for unit in microcode.machine.units if isinstance(unit, UnitModel)]
        self._decoded_ops = {
            unit: [unit.decode_op(op) for op in microcode.iterate_unit_ops(unit)] for unit in units
        }
        #: The units that the program uses. No others are built.
        self.units: list[UnitModel[Hashable]] = [unit for unit in units if self._decoded_ops[unit]]
        self._modes = {
            unit: deduplicate(mode for op in self._decoded_ops[unit] for mode in op.modes) for unit in units
        }

        sources = deduplicate(
            source for unit in units for op in self._decoded_ops[unit] for source in op.sources
        )
        self.ports = [source for source in sources if isinstance(source, InputSlice)]
        self.constant_tables = [
            source
            for source in sources
            if isinstance(source, TableLookup) and all(isinstance(entry, int) for entry in source.entries)
        ]
        entries = [entry for source in sources for entry in self._expand_source(source)]
        self.constants = deduplicate(entry for entry in entries if isinstance(entry, int))
        self.first_key_cache_source = microcode.register_count + len(self.ports)
        self.first_constant_source = self.first_key_cache_source + microcode.program.words_per_key_slot
        self.first_table_source = self.first_constant_source + len(self.constants)
        #: Tables with equal entries share their numbers, even if different recoders index them.
        self._table_starts: dict[tuple[VirtualRegister | int, ...], int] = {}
        self.table_entries: list[int] = []
        for table_entries in deduplicate(table.entries for table in self.constant_tables):
            self._table_starts[table_entries] = self.first_table_source + len(self.table_entries)
            self.table_entries += [entry for entry in table_entries if isinstance(entry, int)]
        self.source_count = self.first_table_source + len(self.table_entries)

        targets = deduplicate(op.destination for unit in units for op in microcode.iterate_unit_ops(unit))
        self.sinks = [
            target for target in targets if not isinstance(target, VirtualRegister | Flag | KeyCacheWord)
        ]
        self.first_key_cache_target = microcode.register_count + microcode.flag_count + len(self.sinks)
        self.target_count = self.first_key_cache_target + microcode.program.words_per_key_slot

    @cached_property
    def source_enum(self) -> enum.EnumType:
        """The shape of a source number. Of the key cache and of each table, the first entry has a name."""
        registers = map(VirtualRegister, range(self.microcode.register_count))
        members = {name_location(source): self.encode_source(source) for source in (*registers, *self.ports)}
        if self.first_key_cache_source < self.first_constant_source:
            members["key_cache"] = self.first_key_cache_source
        for index, constant in enumerate(self.constants):
            members[f"constant{index}"] = self.encode_source(constant)
        members |= {f"table{index}": start for index, start in enumerate(self._table_starts.values())}
        return define_enum("source", members, self.source_count)

    @cached_property
    def target_enum(self) -> enum.EnumType:
        """The shape of a target number. The divider has a denominator target for each modulus."""
        registers = map(VirtualRegister, range(self.microcode.register_count))
        flags = map(Flag, range(self.microcode.flag_count))
        denominators = [sink for sink in self.sinks if isinstance(sink, DividerDenominator)]
        members = {}
        for target in (*registers, *flags, *self.sinks):
            suffix = denominators.index(target) if isinstance(target, DividerDenominator) else ""
            members[f"{name_location(target)}{suffix}"] = self.encode_target(target)
        return define_enum("target", members, self.target_count)

    def define_source_bound(self, name: str, number: int) -> Const:
        """Return the source number `number`, at most `source_count`, as the constant `<name>_source`."""
        return define_constant(f"{name}_source", number, range(max(self.source_count, number + 1)))

    def define_target_bound(self, name: str, number: int) -> Const:
        """Return the target number `number` as the constant `<name>_target`."""
        return define_constant(f"{name}_target", number, range(self.target_count))

    def describe_table_entries(self) -> list[str]:
        """Return a comment for each of `table_entries`."""
        return [
            f"table {table}, entry {index}"
            for table, entries in enumerate(self._table_starts)
            for index in range(len(entries))
        ]

    def get_modes[Mode: Hashable](self, unit: UnitModel[Mode]) -> list[Mode]:
        """Return the modes of `unit` that the program uses. A mode's number is its index in this list."""
        return cast(list[Mode], self._modes[unit])

    def encode_source(self, source: Operand) -> int:
        """Return the number of `source`; for a constant table or the key cache, that of its first entry."""
        if isinstance(source, VirtualRegister):
            return source.index
        if isinstance(source, InputSlice):
            return self.microcode.register_count + self.ports.index(source)
        if isinstance(source, int):
            return self.first_constant_source + self.constants.index(source)
        if isinstance(source, KeyCacheWord):
            return self.first_key_cache_source + source.base
        return self._table_starts[source.entries]

    def encode_target(self, target: Destination | None) -> int:
        """Return the number of `target`; for the key cache, that of its base word."""
        if isinstance(target, VirtualRegister):
            return target.index
        if isinstance(target, Flag):
            return self.microcode.register_count + target.index
        if isinstance(target, KeyCacheWord):
            return self.first_key_cache_target + target.base
        return self.microcode.register_count + self.microcode.flag_count + self.sinks.index(target)

    def list_port_sources[Mode: Hashable](self, unit: UnitModel[Mode]) -> list[list[Operand]]:
        """Return, for each operand port of `unit`, all the sources that the program reads through it."""
        ops = self._decoded_ops[unit]
        return [
            deduplicate(
                entry
                for op in ops
                for source in op.sources[port : port + 1]
                for entry in self._expand_source(source)
            )
            for port in range(max(len(op.sources) for op in ops))
        ]

    def build_command_layout(self, unit: UnitModel[Hashable]) -> data.StructLayout:
        """Return the layout of the command that the sequencer sends to `unit` in the cycle of issue."""
        return data.StructLayout(
            {
                "valid": 1,
                "mode": unit.define_mode_enum(self._modes[unit]),
                "sources": data.ArrayLayout(self.source_enum, len(self.list_port_sources(unit))),
                "target": self.target_enum,
            }
        )

    def _expand_source(self, source: Operand) -> tuple[Operand, ...]:
        """Return the entries of a table that holds registers. Any other source is its own only entry."""
        if isinstance(source, TableLookup) and source not in self.constant_tables:
            return source.entries
        return (source,)
