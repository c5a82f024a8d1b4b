"""Mutable state in a traced program: variables that cross basic blocks, and scalar recoders."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from models.ecc.recoding import Recoding
from models.frontend.builder import ProgramBuilder
from models.frontend.field import FieldElement, PrimeField
from models.ir.conditions import DigitNegative, DigitNonzero
from models.ir.operands import KeyCacheWord, Operand, RecoderScalar, TableLookup, VirtualRegister
from models.ir.ops import AdvanceRecoder, Sum


class TupleVariable[Elements: Iterable[FieldElement]]:
    """A named tuple of field elements, such as a point, that branches and loops can assign."""

    def __init__(self, initial: Elements) -> None:
        self._tuple_type: Callable[..., Elements] = type(initial)
        self._fields = [element.field for element in initial]
        self._registers = [
            (component.field, component.field.builder.program.create_register())
            for component in _flatten_components(initial)
        ]
        self.store_value(initial)

    def load_value(self) -> Elements:
        components = (
            FieldElement(field, 1, field.builder.emit_copy(register)) for field, register in self._registers
        )
        return self._tuple_type(*(field.assemble_element(components) for field in self._fields))

    def store_value(self, elements: Elements) -> None:
        operands = [component.emit_operand() for component in _flatten_components(elements)]
        for (field, register), operand in zip(self._registers, operands, strict=True):
            field.builder.emit_move(register, operand)


class _ElementTuple(NamedTuple):
    element: FieldElement


class ElementVariable:
    """A single field element that branches and loops can assign."""

    def __init__(self, initial: FieldElement) -> None:
        self._variable = TupleVariable(_ElementTuple(initial))

    def load_value(self) -> FieldElement:
        return self._variable.load_value().element

    def store_value(self, element: FieldElement) -> None:
        self._variable.store_value(_ElementTuple(element))


def _flatten_components(elements: Iterable[FieldElement]) -> list[FieldElement]:
    return [component for element in elements for component in element.components]


class RecoderHandle:
    """A new recoder of the program. Once loaded, it outputs its scalars' digits, most significant first."""

    def __init__(self, builder: ProgramBuilder, recoding: Recoding) -> None:
        self._builder, self._index = builder, len(builder.program.recodings)
        self.recoding = recoding
        self.digit_is_nonzero = DigitNonzero(self._index)
        builder.program.recodings.append(recoding)

    def load_scalar(self, scalar: VirtualRegister | int, lane: int = 0) -> None:
        self._builder.emit_move(RecoderScalar(self._index, lane), scalar)

    def prepare_digits(self) -> None:
        """Precompute all digits, if the recoding works from the least significant bit upwards."""
        if self.recoding.needs_precomputation:
            with self._builder.emit_loop(self.recoding.digit_count):
                self._builder.emit_op(AdvanceRecoder(recoder=self._index, is_preparing=True))

    def advance_digit(self) -> None:
        self._builder.emit_op(AdvanceRecoder(recoder=self._index))

    def select_entry(
        self,
        field: PrimeField,
        entries: Sequence[FieldElement | int],
        is_signed: bool = False,
        stride: int = 0,
    ) -> FieldElement:
        """Return the entry that the current digit selects, in constant time.

        If `is_signed`, the entry takes the sign of the digit. `stride` is that of `TableLookup`.
        """
        rows = ([component.emit_operand() for component in field(entry).components] for entry in entries)
        sources = (
            TableLookup(column, self._index, stride) if len(column) > 1 else column[0]
            for column in zip(*rows, strict=True)
        )
        return field.assemble_element(
            self._read_entry(field.base_field, source, is_signed) for source in sources
        )

    def select_cached_entry(self, field: PrimeField, base: int, is_signed: bool = False) -> FieldElement:
        """Like `select_entry`, for a table that starts at the address `base` of the key cache."""
        return self._read_entry(field, KeyCacheWord(base, recoder=self._index), is_signed)

    def _read_entry(self, field: PrimeField, source: Operand, is_signed: bool) -> FieldElement:
        op = Sum(operands=(source,))
        if is_signed:
            selector = DigitNegative(self._index)
            op = replace(op, modulus=field.modulus, selector=selector, alternative_coefficients=(-1,))
        return FieldElement(field, 1, self._builder.emit_value(op))
