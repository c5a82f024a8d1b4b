"""A running sum of points, and complete additions built from the incomplete formulas."""

from collections.abc import Callable, Iterable

from models.frontend.builder import UNLIKELY, Not
from models.frontend.field import FieldElement
from models.frontend.variables import TupleVariable
from models.programs.formulas import Affine, Formulas, Jacobian, KnezevicFormulas, add_co_z, rescale_point

#: Emits a table lookup at the current position in the program, and returns the point.
type PointLookup = Callable[[], Affine]


class PointAccumulator:
    """A point variable that starts at `initial`, or at infinity if that is None.

    While the flag `is_infinity` is set, the coordinates are undefined. The group has odd order, so doubling
    never reaches infinity, and Z ≠ 0 whenever the flag is clear.
    """

    def __init__(self, formulas: Formulas, initial: Affine | None = None) -> None:
        field = formulas.a.field
        self._formulas, self._builder = formulas, field.builder
        self._point = TupleVariable(formulas.lift(initial or Affine(field(1), field(1))))
        self.is_infinity = self._builder.program.create_flag()
        self._builder.set_flag(self.is_infinity, initial is None)

    def load_point(self) -> Jacobian:
        point = self._point.load_value()
        return Jacobian(point.x, point.y, point.z)

    def load_finite_point(self) -> Jacobian:
        """Reject the point at infinity, and return any other."""
        self._builder.reject_unless(Not(self.is_infinity))
        return self.load_point()

    def double_point(self, doublings: int = 1) -> None:
        self.double_and_add_unchecked(doublings, ())

    def double_and_add_unchecked(self, doublings: int, lookups: Iterable[PointLookup]) -> None:
        """Double `doublings` times, then add each point of `lookups`. No addition may be exceptional."""
        addends = [look_up() for look_up in lookups]
        point = self._point.load_value()
        for _ in range(doublings):
            point = self._formulas.double(point)
        for addend in addends:
            point = self._formulas.add(point, addend)
        self._point.store_value(point)

    def add_in_constant_time(self, addend: Affine) -> Jacobian:
        """Return the accumulator plus `addend` by selecting between ADD and DBL. The sum must be finite."""
        formulas = self._formulas
        total = formulas.add(self._point.load_value(), addend)
        doubled = formulas.double(formulas.lift(addend))
        are_equal, field = total.z.emit_is_zero(), total.z.field
        return Jacobian(
            field.select_element(are_equal, doubled.x, total.x),
            field.select_element(are_equal, doubled.y, total.y),
            field.select_element(are_equal, doubled.z, total.z),
        )

    def add_checked(self, look_up: PointLookup) -> None:
        """Add the point of `look_up`, handling infinity, P + P and P + (−P)."""
        with self._builder.emit_if(self.is_infinity, probability=UNLIKELY):
            self._point.store_value(self._formulas.lift(look_up()))
            self._builder.set_flag(self.is_infinity, False)
        with self._builder.emit_else():
            self.start_addition(look_up)()

    def start_addition(self, look_up: PointLookup) -> Callable[[], None]:
        """Add the point of `look_up` to a finite accumulator, and return the handler of exceptional cases.

        The handler must be called before the accumulator is used again. It detects P + P and P + (−P) from
        the result, so that no test delays the addition.
        """
        builder, formulas = self._builder, self._formulas
        total = formulas.add(self._point.load_value(), look_up())
        self._point.store_value(total)
        is_exceptional = total.z.emit_is_zero()

        def handle_exceptional_addition() -> None:
            with builder.emit_if(is_exceptional, probability=UNLIKELY):
                with builder.emit_if(self.load_point().x.emit_is_zero()):
                    self._point.store_value(formulas.double(formulas.lift(look_up())))
                with builder.emit_else():
                    builder.set_flag(self.is_infinity, True)

        return handle_exceptional_addition


def add_accumulator(
    formulas: KnezevicFormulas, point: Jacobian, accumulator: PointAccumulator, z: FieldElement | int = 1
) -> Jacobian:
    """Return the finite `point` plus `accumulator`, whose Z omits the factor `z`. Reject infinity."""
    builder = formulas.a.field.builder
    result = TupleVariable(point)
    with builder.emit_if(Not(accumulator.is_infinity), probability=1 - UNLIKELY):
        other = accumulator.load_point()
        other = other._replace(z=other.z * z)
        total, _, h = add_co_z(rescale_point(point, other.z), rescale_point(other, point.z))
        result.store_value(Jacobian(*total, point.z * other.z * h))
        with builder.emit_if(h.emit_is_zero(), probability=UNLIKELY):
            builder.reject_unless(result.load_value().x.emit_is_zero())
            result.store_value(formulas.double(point))
    return result.load_value()
