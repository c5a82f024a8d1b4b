"""Scalar multiplication on regular recodings, whose digits are never zero: the loop has no branch.

The partial sum is an odd multiple of the point, in units of the current column's weight. It can equal the
next addend or its negative only once that multiple can reach n, which is in the last columns alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple

from models.errors import Impossible
from models.frontend.field import FieldElement
from models.frontend.variables import RecoderHandle
from models.programs.context import TraceContext
from models.programs.formulas import Affine, Formulas, Jacobian, KnezevicFormulas
from models.programs.scalar_multiplication.accumulator import PointAccumulator, PointLookup, add_accumulator
from models.programs.scalar_multiplication.scalars import VerificationScalars


class DigitAddend(NamedTuple):
    """A recoder, and the lookup of the point that its current digit selects."""

    recoder: RecoderHandle
    look_up: PointLookup

    def look_up_next(self) -> Affine:
        """Advance the recoder, and return the point of its new digit."""
        self.recoder.advance_digit()
        return self.look_up()


class ScalarMultiplication(ABC):
    """k·P over `column_count` columns of digits, numbered from the most significant down to 0.

    Each column takes `doublings` doublings and one addition per addend. After the scalar is loaded, the order
    of emission is `emit_first_column`, `emit_main_loop` and `start_checked_columns`.
    """

    accumulator: PointAccumulator

    def __init__(self, context: TraceContext, formulas: Formulas, column_count: int, doublings: int) -> None:
        self.context, self._formulas, self._doublings = context, formulas, doublings
        exception_free_count = sum(map(self._is_exception_free, range(1, column_count + 1)))
        if not exception_free_count:
            raise Impossible(self._describe_size_limit())
        self._first_column = column_count - 1
        #: The columns after the first in which no addition can be exceptional, and the remaining ones.
        self.exception_free_columns = range(max(1, column_count - exception_free_count), self._first_column)
        self.checked_columns = range(self.exception_free_columns.start)

    @abstractmethod
    def load_half_scalar(self, half_scalar: FieldElement) -> None:
        """Load the recoders for k = 2·`half_scalar` mod n."""

    @abstractmethod
    def get_addends(self, columns: range) -> list[DigitAddend]:
        """Return the addends of one column, or of a loop whose counter indexes `columns`."""

    @abstractmethod
    def _is_exception_free(self, column_count: int) -> bool:
        """Return whether no addition in the `column_count` most significant columns can be exceptional."""

    @abstractmethod
    def _describe_size_limit(self) -> str:
        """Return the error message for digits so large that even the first column can be exceptional."""

    def load_scalar(self, scalar: FieldElement) -> None:
        self.load_half_scalar(scalar.emit_constant_product(pow(2, -1, self.context.curve.n)))

    def emit_first_column(self) -> None:
        first, *others = self.get_addends(range(self._first_column, self._first_column + 1))
        self.accumulator = PointAccumulator(self._formulas, first.look_up_next())
        self.accumulator.double_and_add_unchecked(0, [addend.look_up_next for addend in others])

    def emit_loop_body(self, columns: range) -> None:
        lookups = [addend.look_up_next for addend in self.get_addends(columns)]
        self.accumulator.double_and_add_unchecked(self._doublings, lookups)

    def start_checked_columns(self) -> Callable[[], None]:
        """Start the checked columns, and return a function that finishes them. Other code can go between."""
        addends = self.get_addends(self.checked_columns)
        if len(self.checked_columns) == len(addends) == 1:
            addends[0].recoder.advance_digit()
            self.accumulator.double_point(self._doublings)
            return self.accumulator.start_addition(addends[0].look_up)

        def emit_checked_columns() -> None:
            with self.context.builder.emit_loop(len(self.checked_columns)):
                self.accumulator.double_point(self._doublings)
                for recoder, look_up in addends:
                    recoder.advance_digit()
                    self.accumulator.add_checked(look_up)

        return emit_checked_columns

    def _compute_recoding_offset(self, span: int) -> int:
        """Return (2^`span` − 1)/2 mod n. Reading each of `span` bits b as 2b − 1 subtracts twice that."""
        n = self.context.curve.n
        return (2**span - 1) * pow(2, -1, n) % n


def emit_main_loop(columns: Mapping[ScalarMultiplication, range]) -> None:
    """Emit one fused loop over equally many `columns` of each multiplication, so that they can overlap."""
    first = next(iter(columns))
    if columns[first]:
        with first.context.builder.emit_loop(len(columns[first])):
            first.context.builder.set_phase("windows")
            for multiplication, column_range in columns.items():
                multiplication.emit_loop_body(column_range)


def emit_double_multiplication(
    half_scalars: VerificationScalars,
    u1_g: ScalarMultiplication,
    u2_q: ScalarMultiplication,
    z: FieldElement | int = 1,
) -> Jacobian:
    """Return u1·G + u2·Q, for `half_scalars` that give u1/2 and u2/2. The Z of `u2_q` omits the factor `z`.

    Each product has its own accumulator, so neither has an exceptional addition before its last columns.
    """
    context = u2_q.context
    u2_q.load_half_scalar(half_scalars.await_u2())
    context.builder.set_phase("scalars")
    await_half_u1 = half_scalars.start_u1()
    u2_q.emit_first_column()
    # If u1·G has fewer columns, the leading columns of u2·Q hide the latency of the division.
    g_columns, q_columns = u1_g.exception_free_columns, u2_q.exception_free_columns
    fused_count = min(len(g_columns), len(q_columns))
    emit_main_loop({u2_q: q_columns[fused_count:]})
    u1_g.load_half_scalar(await_half_u1())
    u1_g.emit_first_column()
    emit_main_loop({u1_g: g_columns[fused_count:]})
    emit_main_loop({u2_q: q_columns[:fused_count], u1_g: g_columns[:fused_count]})

    context.builder.set_phase("last window")
    for finish_columns in (u1_g.start_checked_columns(), u2_q.start_checked_columns()):
        finish_columns()
    point = u2_q.accumulator.load_point()  # Finite, since u2 ≠ 0.
    formulas = KnezevicFormulas(context.field(context.curve.a))
    return add_accumulator(formulas, point._replace(z=point.z * z), u1_g.accumulator)
