import operator
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.frontend.field import PrimeField
from models.ir.interpreter import interpret_program
from models.ir.operands import OutputSlice
from models.programs.operation_counts import FieldOpCounts, count_field_ops
from tests.support.compiler_inputs import MODULUS, StubRequest, create_builder, start_program

leaves = st.sampled_from(["x", "y"]) | st.integers(-300, 300)
operators = st.sampled_from([operator.add, operator.sub, operator.mul])
expressions = st.recursive(leaves, lambda inner: st.tuples(operators, inner, inner), max_leaves=12)


def evaluate_expression(expression, variables, convert):
    if isinstance(expression, tuple):
        apply_operator, *operands = expression
        return apply_operator(*(evaluate_expression(operand, variables, convert) for operand in operands))
    return convert(variables.get(expression, expression))


@given(expressions, st.integers(0, 255), st.integers(0, 255), st.sampled_from([1, 2**12]), st.integers(1, 8))
def test_traced_arithmetic_matches_integer_arithmetic(expression, x, y, radix, divisor):
    builder = create_builder()
    registers = dict(zip("xyz", builder.read_input("data"), strict=True))
    traced = evaluate_expression(expression, registers, PrimeField(builder, MODULUS, radix)) / divisor
    builder.emit_move(OutputSlice("result", 0), traced.emit_integer())
    builder.emit_return(is_valid=True)
    expected = evaluate_expression(expression, {"x": x, "y": y}, int) * pow(divisor, -1, MODULUS) % MODULUS
    assert interpret_program(builder.program, StubRequest((x, y, 0))).output == (expected,)


def test_small_factors_and_exact_halves_emit_no_operation():
    builder, (x, _, _) = start_program()
    assert ((2 * x) ** 2 / 2).scale == 2
    counts = count_field_ops(Counter(builder.program.iterate_ops()), MODULUS)
    assert counts == FieldOpCounts(multiplications=1, squarings=1, additions=0)


def test_elements_of_different_fields_cannot_be_combined():
    builder, (x, y, _) = start_program()
    with pytest.raises(TypeError, match="two different fields, mod 251 and mod 241"):
        x + PrimeField(builder, 241)(y.emit_operand())
