"""Tables of multiples: of a key, computed by the core, and of G, computed at trace time."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, assert_never

from models.ecc.curves import Curve
from models.frontend.field import FieldElement, PrimeField
from models.frontend.variables import RecoderHandle
from models.programs.config import TableCoordinates
from models.programs.context import TraceContext
from models.programs.formulas import Affine, KnezevicFormulas, add_co_z, rescale_point

#: A point in registers, or a constant one.
type TablePoint = Affine | tuple[int, int]


class CoZTable(NamedTuple):
    """`points` with a common `z`. Without it, they are affine points of the curve with coefficient a·Z⁴."""

    points: list[Affine]
    z: FieldElement


def look_up_point(
    recoder: RecoderHandle, field: PrimeField, points: Sequence[TablePoint], stride: int = 0
) -> Affine:
    """Return the entry of `points` that the current digit of `recoder` selects, with the digit's sign."""
    xs, ys = zip(*points, strict=True)
    return Affine(
        recoder.select_entry(field, xs, stride=stride),
        recoder.select_entry(field, ys, is_signed=True, stride=stride),
    )


@cache
def compute_base_multiples(curve: Curve, count: int, factor: int = 1) -> list[tuple[int, int]]:
    """Return the first `count` of B, 3B, 5B, … for B = `factor`·G."""
    point = curve.multiply(factor, curve.g)
    doubled = curve.add(point, point)
    points = []
    for _ in range(count):
        assert point, f"one of the first {count} odd multiples of G is the point at infinity"
        points.append(point)
        point = curve.add(point, doubled)
    return points


def emit_odd_multiples(context: TraceContext, key: Affine, count: int) -> CoZTable:
    """Return the first `count` of Q, 3Q, 5Q, … for Q = `key`, by co-Z additions of 2Q.

    An affine table takes one inversion, and a co-Z table none.
    """
    field = context.field
    if count == 1:
        return CoZTable([key], field(1))
    formulas = KnezevicFormulas(field(context.curve.a))
    x, y, z = formulas.double(formulas.lift(key))
    doubled, multiples, z_ratios = Affine(x, y), [rescale_point(key, z)], []
    for _ in range(count - 1):
        point, doubled, z_ratio = add_co_z(doubled, multiples[-1])
        multiples.append(point)
        z_ratios.append(z_ratio)
        z = z * z_ratio
    match context.config.table:
        case TableCoordinates.AFFINE:
            scale, z = context.start_division(1, z)(), field(1)
        case TableCoordinates.CO_Z:
            scale = field(1)
        case unknown:
            assert_never(unknown)
    points = [rescale_point(multiples.pop(), scale)]
    while multiples:
        scale = scale * z_ratios.pop()
        points.insert(0, rescale_point(multiples.pop(), scale))
    return CoZTable(points, z)


def emit_joint_table(context: TraceContext, base: TablePoint, key: Affine, count: int) -> list[TablePoint]:
    """Return the first `count` of G, Q, G + Q and G − Q, for G = `base` and Q = `key` ≠ ±G."""
    x1, y1 = base
    inverse = context.start_division(1, key.x - x1)()

    def add_base(y2: FieldElement) -> Affine:
        slope = (y2 - y1) * inverse
        x3 = slope**2 - key.x - x1
        return Affine(x3, slope * (-x3 + x1) - y1)

    return [base, key, *(add_base(y2) for y2 in (key.y, -key.y)[: count - 2])]
