from collections import Counter

import pytest
from hypothesis import given, settings

from models.compiler.machine import Machine
from models.compiler.simplify import eliminate_dead_code, simplify_program
from models.ecc.recoding import RegularRecoding
from models.frontend.variables import ElementVariable, RecoderHandle
from models.ir.operands import TableLookup
from models.ir.ops import MAX_COEFFICIENT, Product, Sum
from models.ir.program import Program
from tests.support.compiler_inputs import (
    create_machine,
    finish_program,
    interpret_outputs,
    machines,
    programs,
    requests,
    start_program,
)


def simplify_expression(compute, **machine_options) -> Program:
    builder, inputs = start_program()
    program = finish_program(builder, compute(*inputs))
    simplify_program(program, create_machine(**machine_options))
    return program


def get_modular_sums(program: Program) -> list[Sum]:
    return [op for op in program.iterate_ops() if isinstance(op, Sum) and op.modulus]


def get_products(program: Program) -> list[Product]:
    return [op for op in program.iterate_ops() if isinstance(op, Product)]


@settings(max_examples=150)
@given(programs, machines, requests)
def test_simplification_preserves_outputs_and_forms_only_executable_ops(
    program: Program, machine: Machine, request
):
    expected, op_count = interpret_outputs(program, request), len(list(program.iterate_ops()))
    simplify_program(program, machine)
    assert interpret_outputs(program, request) == expected
    assert len(list(program.iterate_ops())) <= op_count
    assert all(machine.get_bindings(op) for op in [*get_modular_sums(program), *get_products(program)])


def test_dead_code_elimination_removes_a_dead_cycle_but_keeps_roots():
    builder, (x, y, z) = start_program()
    unused = ElementVariable(x)
    with builder.emit_loop(2):
        unused.store_value(unused.load_value() * y)
    root = y * z
    program = finish_program(builder, x)
    eliminate_dead_code(program, [root.emit_operand()])
    assert [op.destination for op in get_products(program)] == [root.register]


@pytest.mark.parametrize(("max_terms", "term_counts"), [(2, [2, 2]), (3, [3])])
def test_sums_merge_up_to_the_operand_count_of_the_adder(max_terms, term_counts):
    program = simplify_expression(lambda x, y, z: x + y - z, max_terms=max_terms)
    assert [len(op.operands) for op in get_modular_sums(program)] == term_counts


def test_like_terms_are_collected_and_cancelled():
    (op,) = get_modular_sums(simplify_expression(lambda x, y, z: (x + y) + 2 * x - y))
    assert op.coefficients == (3,)


def test_merging_keeps_coefficients_within_the_limit():
    sums = get_modular_sums(simplify_expression(lambda x, y, z: 9 * (2 * x + y) + z, max_terms=4))
    assert len(sums) == 2
    assert max(abs(k) for op in sums for k in op.coefficients) <= MAX_COEFFICIENT


def test_sum_with_two_uses_is_not_merged():
    program = simplify_expression(lambda x, y, z: ((shared := x + y) + z) * shared, max_terms=4)
    assert Counter(len(op.operands) for op in get_modular_sums(program)) == {2: 2}


@pytest.mark.parametrize(("has_addend", "coefficient", "sum_count"), [(True, -2, 0), (False, 0, 1)])
def test_addend_is_fused_only_if_the_multiplier_has_one(has_addend, coefficient, sum_count):
    program = simplify_expression(lambda x, y, z: x * y - 2 * z, has_addend=has_addend)
    assert [op.addend_coefficient for op in get_products(program)] == [coefficient]
    assert len(get_modular_sums(program)) == sum_count


def test_late_addend_is_not_fused():
    program = simplify_expression(lambda x, y, z: x * y - z**2, has_addend=True)
    assert [op.addend_coefficient for op in get_products(program)] == [0, 0]


def test_lookup_sinks_to_its_first_use():
    builder, (x, y, z) = start_program()
    entry = RecoderHandle(builder, RegularRecoding(8, 2)).select_entry(x.field, [x, y])
    program = finish_program(builder, x * y * z * entry)
    simplify_program(program, create_machine())
    *_, lookup, last_product, _ = program.blocks[-1].ops
    assert isinstance(lookup.operands[0], TableLookup)
    assert entry.register in last_product.operands
