"""The control store: the layout and the contents of the microcode ROM."""

from collections.abc import Callable
from typing import NamedTuple

from amaranth import Const, Module, Value
from amaranth.lib import data, enum

from generators.core.encoding import MicrocodeEncoding
from generators.lib.logic import build_mux
from generators.lib.memories import Rom
from generators.lib.naming import (
    define_member,
)
from generators.lib.sequences import deduplicate
from generators.units.key_cache import KEY_CACHE_ACTIONS
from models.compiler.disassembly import disassemble_microcode, name_conditions
from models.compiler.machine import FunctionalUnit
from models.compiler.microcode import Instruction
from models.ir.conditions import Condition
from models.ir.operands import KeyCacheWord, TableLookup
from models.ir.ops import AcceptInput, AdvanceRecoder, GeneratorOp, KeyCacheOp, LoadLoopCounter, Op, Sum


class LoopCount(NamedTuple):
    """A value for the loop counter. A program has few, so the field holds an index and not the value."""

    value: int


class ModeSelection(NamedTuple):
    """The mode number `alternative` while `selector` holds, and otherwise `default`."""

    selector: Condition
    default: int
    alternative: int


class KeyCacheOffset(NamedTuple):
    """The table index of `recoder`'s digit or, without a recoder, `stride` times the loop counter."""

    stride: int
    recoder: int | None


#: A field value that the sequencer computes at run time. A `Table` stands for the source that it selects.
type IndirectValue = LoopCount | ModeSelection | KeyCacheOffset | TableLookup
type FieldValues = dict[str, int | IndirectValue]


class ControlStore:
    """Encodes the instructions of `encoding.microcode` as ROM words.

    A field is as wide as its values need, and is absent if no instruction sets it. Its low codes are literal
    values, and each code above them stands for one `IndirectValue`. If `has_parity`, the field `parity` makes
    the number of ones in each word even. With `holds_sources`, an idle unit's source fields do not change.
    """

    def __init__(
        self, encoding: MicrocodeEncoding, has_parity: bool = False, holds_sources: bool = False
    ) -> None:
        self.has_parity = has_parity
        self.encoding, instructions = encoding, encoding.microcode.instructions
        #: The branch conditions. They are one-hot in the word, since a branch is on the loop through the ROM.
        self.conditions = deduplicate(
            instruction.condition for instruction in instructions if instruction.condition
        )
        self.condition_names = name_conditions(encoding.microcode)
        self._rows = [self._collect_instruction_fields(instruction) for instruction in instructions]
        for unit in encoding.units if holds_sources else ():
            self._hold_sources(unit.name)
        self._literal_counts: dict[str, int] = {}
        self._indirect_values: dict[str, list[IndirectValue]] = {}
        for name in deduplicate(name for row in self._rows for name in row):
            values = [row[name] for row in self._rows if name in row]
            literals = (value for value in values if isinstance(value, int))
            self._literal_counts[name] = 1 + max(literals, default=0)
            self._indirect_values[name] = deduplicate(value for value in values if not isinstance(value, int))
        self.layout = data.StructLayout(
            {
                name: range(literal_count + len(self._indirect_values[name]))
                for name, literal_count in self._literal_counts.items()
            }
            | ({"parity": range(2)} if has_parity else {})
        )

    def encode_instructions(self) -> list[int]:
        """Return the contents of the ROM, one word for each instruction."""
        words = [
            sum(self._encode_field(name, value) << self.layout[name].offset for name, value in row.items())
            for row in self._rows
        ]
        return [word | (word.bit_count() & self.has_parity) << self.layout.size - 1 for word in words]

    def create_rom(self) -> Rom:
        """Return the ROM of `encode_instructions`, with the disassembly of each word."""
        description = (
            "The microcode. The sequencer's `word_*` wires are the fields of a word.\n\n"
            "Each word has its disassembly: [phase] unit: target = expression; idle cycles; branch.\n"
            "Without a branch, the next address follows. R is Montgomery's radix."
        )
        comments = disassemble_microcode(self.encoding.microcode)
        return Rom(self.encode_instructions(), self.layout.size, description, comments)

    def get_field(self, word: data.View, name: str) -> Value:
        """Return the code in field `name` of the ROM word `word`, or 0 if the field is absent."""
        return word[name] if name in self.layout.members else Const(0)

    def get_condition_bit(self, word: data.View, condition: Condition) -> Value:
        """Return whether the ROM word `word` branches on `condition`."""
        if condition not in self.conditions:
            return Const(0)
        return word[f"if_{self.condition_names[condition]}"]

    def decode_field(
        self,
        m: Module,
        word: data.View,
        name: str,
        evaluate: Callable[[IndirectValue], Value | int],
        shape: enum.EnumType | None = None,
    ) -> Value:
        """Return the value of field `name` of `word`. `evaluate` builds the logic of an indirect value.

        The enumeration `shape` names the literal values.
        """
        if not self._indirect_values.get(name):
            return self.get_field(word, name)
        count = self._literal_counts[name]
        literals = [define_member(shape, value) if shape else value for value in range(count)]
        return build_mux(m, name, word[name], [*literals, *map(evaluate, self._indirect_values[name])])

    def _hold_sources(self, unit_name: str) -> None:
        """Repeat the source registers of each command of the unit `unit_name` until its next command."""
        held: FieldValues = {}
        for row in self._rows:
            if f"{unit_name}_valid" in row:
                held = {
                    name: value
                    for name, value in row.items()
                    if name.startswith(f"{unit_name}_source")
                    and value in range(self.encoding.microcode.register_count)
                }
            row |= held

    def _encode_field(self, name: str, value: int | IndirectValue) -> int:
        if isinstance(value, int):
            return value
        return self._literal_counts[name] + self._indirect_values[name].index(value)

    def _collect_instruction_fields(self, instruction: Instruction) -> FieldValues:
        fields: FieldValues = {"idle_cycles": instruction.cycles - 1, "fallthrough": instruction.fallthrough}
        if instruction.condition:
            fields[f"if_{self.condition_names[instruction.condition]}"] = 1
            fields["branch_target"] = instruction.taken
        if instruction.verdict is not None:
            fields |= {"halt": 1, "verdict": int(instruction.verdict)}
        for op, _, unit, _ in instruction.scheduled_ops:
            match op:
                case AcceptInput():
                    fields[f"accept_{op.port}"] = 1
                case AdvanceRecoder():
                    fields[f"{'prepare' if op.is_preparing else 'step'}_recoder{op.recoder}"] = 1
                case KeyCacheOp():
                    assert op.action in KEY_CACHE_ACTIONS.members, f"the key cache has no action {op.action}"
                    fields[f"key_cache_{op.action}"] = 1
                case GeneratorOp():
                    fields[f"generator_{op.script.name}"] = 1
                case LoadLoopCounter():
                    fields["loop_count"] = LoopCount(op.initial_value)
                case _:
                    fields |= self._collect_command_fields(op, unit)
        return fields

    def _collect_command_fields(self, op: Op, assigned_unit: FunctionalUnit | None) -> FieldValues:
        """Return the fields of the command that makes `assigned_unit` execute `op`."""
        encoding = self.encoding
        (unit,) = (unit for unit in encoding.units if unit is assigned_unit)
        modes, sources = unit.decode_op(op)
        mode_numbers = [encoding.get_modes(unit).index(mode) for mode in modes]
        selector = op.selector if isinstance(op, Sum) else None
        fields: FieldValues = {
            "valid": 1,
            "target": encoding.encode_target(op.destination),
            "mode": ModeSelection(selector, *mode_numbers) if selector else mode_numbers[0],
        }
        operands = {f"source{port}": source for port, source in enumerate(sources)}
        for name, source in operands.items():
            fields[name] = source if isinstance(source, TableLookup) else encoding.encode_source(source)
        for name, location in (operands | {"target": op.destination}).items():
            if isinstance(location, KeyCacheWord) and location != KeyCacheWord(location.base):
                fields[f"{name}_offset"] = KeyCacheOffset(location.counter_stride, location.recoder)
        return {f"{unit.name}_{name}": value for name, value in fields.items()}
