"""Inputs for tests of the compiler: stub machines and random programs, with no ECDSA and no hardware."""

import operator
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hypothesis import strategies as st

from models.arithmetic.intervals import Interval
from models.compiler.machine import DividerTiming, FunctionalUnit, Machine, OpTiming
from models.compiler.schedule import BlockSchedule
from models.ecc.recoding import RegularRecoding
from models.frontend.builder import ProgramBuilder
from models.frontend.field import FieldElement, PrimeField
from models.frontend.variables import ElementVariable, RecoderHandle
from models.ir.interface import CoreInterface, OperationRequest, OperationSpec, PortSpec
from models.ir.interpreter import interpret_program
from models.ir.operands import OutputSlice
from models.ir.ops import Op, Product, Sum
from models.ir.program import BasicBlock, Program

MODULUS = 251
VARIABLE_COUNT = 3


@dataclass(eq=False)
class StubMultiplier(FunctionalUnit):
    name: str
    op_timing: OpTiming
    has_addend: bool

    def get_timing(self, op: Op):
        return (
            self.op_timing
            if isinstance(op, Product) and (self.has_addend or not op.addend_coefficient)
            else None
        )

    def bound_result(self, op: Op, operands):
        return Interval(0, 3 * MODULUS)


@dataclass(eq=False)
class StubAdder(FunctionalUnit):
    name: str
    op_timing: OpTiming
    max_terms: int

    def get_timing(self, op: Op):
        return self.op_timing if isinstance(op, Sum) and len(op.operands) <= self.max_terms else None

    def bound_result(self, op: Op, operands):
        assert isinstance(op, Sum)
        if op.modulus:
            return Interval(0, 2 * MODULUS - 1)
        return Interval.compute_hull(*(Interval.bound_sum(terms, operands) for terms in op.coefficient_sets))


def create_machine(
    *,
    product_latency=4,
    initiation_interval=1,
    sum_latency=1,
    multiplier_count=1,
    max_terms=2,
    has_addend=False,
    has_shared_bus=False,
    overlaps_blocks=True,
    divider: DividerTiming | None = None,
) -> Machine:
    product_timing = OpTiming(
        initiation_interval, product_latency, product_latency if has_shared_bus else None
    )
    sum_timing = OpTiming(1, sum_latency, sum_latency if has_shared_bus else None)
    units = (
        *(
            StubMultiplier(f"multiplier{index}", product_timing, has_addend)
            for index in range(multiplier_count)
        ),
        StubAdder("adder", sum_timing, max_terms),
    )
    return Machine(units, Interval(0, 2**10 - 1), divider, overlaps_blocks)


machines = st.builds(
    create_machine,
    product_latency=st.sampled_from([5, 3, 9]),
    initiation_interval=st.integers(1, 3),
    sum_latency=st.integers(1, 2),
    multiplier_count=st.integers(1, 2),
    max_terms=st.integers(2, 4),
    has_addend=st.booleans(),
    has_shared_bus=st.booleans(),
    overlaps_blocks=st.sampled_from([True, True, False]),
)


@dataclass
class StubRequest(OperationRequest):
    values: tuple[int, ...]

    @property
    def modes(self):
        return ()

    @property
    def port_values(self):
        return {"data": self.values}


requests = st.builds(StubRequest, st.tuples(*[st.integers(2, 255)] * VARIABLE_COUNT))


def create_builder(is_secret=False) -> ProgramBuilder:
    """Return a builder whose program has one input port, `data`, of `VARIABLE_COUNT` bytes."""
    interface = CoreInterface((), (PortSpec("data", (8,) * VARIABLE_COUNT, is_secret),))
    return ProgramBuilder(interface, OperationSpec("compute", ("data",)))


def start_program(is_secret=False) -> tuple[ProgramBuilder, list[FieldElement]]:
    """Return a builder, and the elements mod `MODULUS` that it has read from `data`."""
    builder = create_builder(is_secret)
    return builder, list(map(PrimeField(builder, MODULUS), builder.read_input("data")))


def finish_program(builder: ProgramBuilder, *results: FieldElement) -> Program:
    for part, result in enumerate(results):
        builder.emit_move(OutputSlice("result", part), result.emit_operand())
    builder.emit_return(is_valid=True)
    return builder.program


def interpret_outputs(program: Program, request: StubRequest) -> list[int]:
    return [value % MODULUS for value in interpret_program(program, request).output]


def trace_random_program(seed: int) -> Program:
    """Return a program of assignments, swaps, table lookups, branches and loops on a few variables."""
    rng = random.Random(seed)
    builder, inputs = start_program()
    field, variables = inputs[0].field, [ElementVariable(element) for element in inputs]
    recoder = RecoderHandle(builder, RegularRecoding(8, 2))

    def emit_expression(operands, depth) -> FieldElement:
        if not depth or rng.random() < 0.2:
            return rng.choice([1, 1, -1, 2, 3, 9]) * rng.choice(operands)
        left = emit_expression(operands, depth - 1)
        right = rng.randrange(1, MODULUS) if rng.random() < 0.15 else emit_expression(operands, depth - 1)
        operands.append(rng.choice([operator.add, operator.sub, operator.mul])(left, right))
        return operands[-1]

    def emit_statements(depth, is_in_loop):
        kinds = ["assign", "assign", "swap", "lookup"]
        kinds += (["if"] if is_in_loop else ["if", "loop"]) if depth else []
        for kind in rng.choices(kinds, k=rng.randint(1, depth + 2)):
            first, second = rng.sample(variables, 2)
            x, y = first.load_value(), second.load_value()
            if kind == "assign":
                first.store_value(emit_expression([x, y], depth=2))
            elif kind == "swap":
                first.store_value(y)
                second.store_value(x)
            elif kind == "lookup":
                recoder.load_scalar(x.emit_integer())
                recoder.advance_digit()
                entry = recoder.select_entry(field, [x, y], is_signed=True)
                recoder.advance_digit()
                first.store_value(x * y * entry + recoder.select_entry(field, [7, 11]))
            elif kind == "if":
                is_small = builder.emit_less_than(x.emit_integer(), MODULUS // 2)
                with builder.emit_if(is_small, probability=rng.choice([0.01, 0.5, 0.99])):
                    emit_statements(depth - 1, is_in_loop)
                if rng.random() < 0.5:
                    with builder.emit_else():
                        emit_statements(depth - 1, is_in_loop)
                # `y` stays live across the branch, in which its variable may change.
                first.store_value(first.load_value() + y)
            else:
                with builder.emit_loop(rng.randint(1, 3)):
                    emit_statements(depth - 1, is_in_loop=True)

    emit_statements(depth=2, is_in_loop=False)
    return finish_program(builder, *(variable.load_value() for variable in variables))


programs = st.integers(0, 2**32).map(trace_random_program)


def sample_paths(
    program: Program, schedules: Mapping[BasicBlock, BlockSchedule], count=8
) -> Iterator[list[tuple[BasicBlock, int]]]:
    """Yield `count` random control-flow paths to a verdict, as (block, start cycle) pairs."""
    rng = random.Random(0)
    for _ in range(count):
        path = [(program.blocks[0], 0)]
        while successors := path[-1][0].successors:
            block, start = path[-1]
            path.append((rng.choice(successors), start + schedules[block].length))
        yield path
