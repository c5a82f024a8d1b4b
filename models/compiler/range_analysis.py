"""Value-range analysis on intervals. It proves that lazy reduction never overflows a register."""

from models.arithmetic.intervals import Interval
from models.compiler.machine import Machine
from models.errors import Impossible, RangeOverflow
from models.ir.operands import (
    QUOTIENT,
    DividerDenominator,
    InputSlice,
    KeyCacheWord,
    Operand,
    TableLookup,
    UnitRegister,
    VirtualRegister,
)
from models.ir.ops import FullReduction, Op, Sum
from models.ir.program import Program

#: One interval summarizes all words of the key cache.
_KEY_CACHE_SUMMARY = KeyCacheWord(0)


def analyze_ranges(program: Program, machine: Machine) -> None:
    """Raise `RangeOverflow` unless each value fits a register for all inputs. Expand each `FullReduction`."""
    analysis = _RangeAnalysis(program, machine)
    has_changed = True
    while has_changed:
        has_changed = False
        for op in program.iterate_ops():
            has_changed |= analysis.widen_destination(op)
    for block in program.blocks:
        block.ops = [
            expanded
            for op in block.ops
            for expanded in (analysis.expand_reduction(op) if isinstance(op, FullReduction) else [op])
        ]


class _RangeAnalysis:
    """A flow-insensitive analysis: each register has one interval for the whole program."""

    def __init__(self, program: Program, machine: Machine) -> None:
        self._program, self._machine = program, machine
        self._intervals: dict[Operand, Interval] = {
            InputSlice(name, part): Interval(0, 2**width - 1)
            for name, widths in program.interface.inputs.items()
            for part, width in enumerate(widths)
        }
        self._intervals[_KEY_CACHE_SUMMARY] = Interval(0, 0)

    def widen_destination(self, op: Op) -> bool:
        """Extend the destination's interval by the possible results of `op`, and return whether it grew."""
        if isinstance(op.destination, DividerDenominator):
            self._intervals[QUOTIENT] = Interval(0, op.destination.modulus - 1)
        if not isinstance(op.destination, VirtualRegister | KeyCacheWord):
            return False
        result = self._bound_result(op)
        if not self._machine.register_range.contains_interval(result):
            bits = max(map(abs, result)).bit_length()
            raise RangeOverflow(f"a value needs {bits} bits, more than a register has")
        key = _KEY_CACHE_SUMMARY if isinstance(op.destination, KeyCacheWord) else op.destination
        previous = self._intervals.get(key)
        self._intervals[key] = result.compute_hull(previous or result)
        return self._intervals[key] != previous

    def expand_reduction(self, op: FullReduction) -> list[Op]:
        """Return one modular sum if that narrows the range, then conditional subtractions that halve it."""
        program, (value,), modulus = self._program, op.operands, op.modulus
        interval, ops = self._bound_operand(value), list[Op]()
        folded = program.create_register()
        fold = Sum(folded, (value,), modulus=modulus)
        if self._bound_result(fold).high // modulus < interval.high // modulus:
            interval, value = self._bound_result(fold), folded
            ops.append(fold)
        assert interval.low >= 0
        max_quotient = interval.high // modulus
        while max_quotient:
            borrow, difference = program.create_flag(), program.create_register()
            operands = value, (max_quotient - max_quotient // 2) * modulus
            ops += [
                Sum(borrow, operands, coefficients=(1, -1)),
                Sum(
                    difference,
                    operands,
                    coefficients=(1, -1),
                    selector=borrow,
                    alternative_coefficients=(1, 0),
                ),
            ]
            value, max_quotient = difference, max_quotient // 2
        return [*ops, Sum(op.destination, (value,))]

    def _bound_result(self, op: Op) -> Interval:
        if isinstance(op, FullReduction):
            return Interval(0, op.modulus - 1)
        operands = [self._bound_operand(operand) for operand in op.operands]
        results = [unit.bound_result(op, operands) for unit, _ in self._machine.get_bindings(op) if unit]
        if not results:
            kind = type(op).__name__.lower()
            raise Impossible(f"no unit of this core can execute a {kind} that its program needs")
        return Interval.compute_hull(*results)

    def _bound_operand(self, operand: Operand) -> Interval:
        if isinstance(operand, TableLookup):
            return Interval.compute_hull(*map(self._bound_operand, operand.entries))
        if isinstance(operand, UnitRegister):
            return Interval(0, 2**operand.width - 1)
        if isinstance(operand, KeyCacheWord):
            return self._intervals[_KEY_CACHE_SUMMARY]
        return Interval(operand, operand) if isinstance(operand, int) else self._intervals[operand]
