"""Field-operation counts from traced formulas: Appendix A of Knežević et al., and Scott's table."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Literal, NamedTuple, assert_never

from models.compiler.simplify import eliminate_dead_code
from models.ecc.curves import Curve
from models.ecc.recoding import JointSparseRecoding, ShamirRecoding, SlidingWindowRecoding
from models.frontend.field import FieldElement
from models.frontend.variables import TupleVariable
from models.ir.ops import Op, Product, Sum
from models.programs.config import ProgramConfig
from models.programs.context import TraceContext
from models.programs.formulas import Affine, Formulas, KnezevicFormulas
from models.programs.scalar_multiplication.decomposition import ScalarDecomposition
from models.programs.scalar_multiplication.tables import TablePoint, emit_joint_table, emit_odd_multiples

_JOINT_RECODINGS = {"jsf": JointSparseRecoding, "shamir": ShamirRecoding}


class FieldOpCounts(NamedTuple):
    """Operations in one field. As in the papers, `multiplications` includes the squarings."""

    multiplications: int
    squarings: int
    additions: int


def count_field_ops(execution_counts: Mapping[Op, int], modulus: int) -> FieldOpCounts:
    """Return the totals of the operations mod `modulus` in `execution_counts`."""
    multiplications = squarings = additions = 0
    for op, count in execution_counts.items():
        if isinstance(op, Product) and op.modulus == modulus:
            multiplications += count
            squarings += count * op.is_square
        elif isinstance(op, Sum) and op.modulus == modulus:
            additions += count
    return FieldOpCounts(multiplications, squarings, additions)


def count_formula_ops(curve: Curve, formulas: type[Formulas] = KnezevicFormulas) -> dict[str, FieldOpCounts]:
    """Return the operations of one DBL and one ADD of `formulas`, on `curve`."""
    counts = {}
    for step in ("DBL", "ADD"):
        context, other = _create_symbolic_point(curve)
        instance = formulas(context.field(curve.a))
        point = TupleVariable(instance.lift(other)).load_value()
        result = instance.double(point) if step == "DBL" else instance.add(point, other)
        counts[step] = _count_live_ops(context, result)
    return counts


def count_verification_products(curve: Curve, method: Literal["jsf", "shamir"] = "jsf") -> Fraction:
    """Return the mean field multiplications in u1·G + u2·Q by the joint `method`, without precomputation."""
    bits = curve.n.bit_length()
    return _count_loop_products(curve, bits, _JOINT_RECODINGS[method](bits).density)


def count_scalar_multiplication_products(
    curve: Curve, method: Literal["wnaf", "jsf"], window: int = 5, use_endomorphism: bool = False
) -> Fraction:
    """Return the mean multiplications mod p in k·P, as Scott counts: with the table, but no inversion.

    `jsf` needs `use_endomorphism`, which gives it two scalars. `window` is the width for `wnaf`.
    """
    context, point = _create_symbolic_point(curve, use_endomorphism)
    decomposition = ScalarDecomposition(context)
    table: list[TablePoint]
    match method:
        case "jsf":
            joint_recoding = JointSparseRecoding(decomposition.bits)
            density = joint_recoding.density
            table = emit_joint_table(
                context, point, decomposition.map_point(1, point), joint_recoding.entry_count
            )
        case "wnaf":
            recoding = SlidingWindowRecoding(decomposition.bits, window)
            density = len(decomposition.lanes) * recoding.density
            multiples = emit_odd_multiples(context, point, recoding.entry_count).points
            table = [
                decomposition.map_point(lane, entry) for lane in decomposition.lanes for entry in multiples
            ]
        case _:
            assert_never(method)
    coordinates = [context.field(coordinate) for entry in table for coordinate in entry]
    table_products = _count_live_ops(context, coordinates).multiplications
    return table_products + _count_loop_products(curve, decomposition.bits, density)


def round_up_count(count: Fraction) -> int:
    """Round `count` up to one significant digit: the paper's margin for the rest of a verification."""
    unit = 10 ** math.floor(math.log10(count))
    return math.ceil(count / unit) * unit


def _count_loop_products(curve: Curve, bits: int, density: Fraction) -> Fraction:
    """Return the multiplications of a loop with one DBL and `density` ADDs for each of `bits` bits."""
    counts = count_formula_ops(curve)
    return bits * (counts["DBL"].multiplications + density * counts["ADD"].multiplications)


def _create_symbolic_point(curve: Curve, use_endomorphism: bool = False) -> tuple[TraceContext, Affine]:
    context = TraceContext(curve, ProgramConfig(endomorphism=use_endomorphism))
    components = (context.mod_p(context.builder.program.create_register()) for _ in range(2 * curve.degree))
    return context, Affine(
        context.field.assemble_element(components), context.field.assemble_element(components)
    )


def _count_live_ops(context: TraceContext, results: Iterable[FieldElement]) -> FieldOpCounts:
    """Return the traced operations mod p on which `results` depend."""
    program = context.builder.program
    eliminate_dead_code(program, [part.emit_operand() for result in results for part in result.components])
    return count_field_ops(Counter(program.iterate_ops()), context.curve.p)
