"""Combinational reduction by one of several moduli. Each has its own tables, and all share the adders."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Value

from generators.lib.logic import add_wire, build_mux, build_one_hot_mux, reduce_tree
from generators.lib.multi_operand import Row, pack_rows
from generators.units.reduction import estimate_small_quotient, fold_high_parts
from models.arithmetic.folding import FoldingReduction


class FullReductionCase(NamedTuple):
    """While `select` is high, the value is at most `largest`, and is reduced mod `modulus`."""

    select: Value
    largest: int
    modulus: int


def select_rows(m: Module, name: str, cases: Sequence[tuple[Value, Sequence[Row]]]) -> list[Row]:
    """Return rows with the sum of the (select, rows) case whose select is high, or 0 if none is."""
    selects = [select for select, _ in cases]
    merged_rows = []
    for index, rows in enumerate(zip_longest(*(rows for _, rows in cases))):
        present = [(select, row) for select, row in zip(selects, rows, strict=True) if row is not None]
        shift = min(row.shift for _, row in present)
        bits = build_one_hot_mux((select, row.slice_from(shift)) for select, row in present)
        merged_rows.append(Row(add_wire(m, f"{name}{index}", bits), shift))
    return merged_rows


def truncate_to_selected_width(row: Row, cases: Sequence[tuple[Value, int]]) -> Row:
    """Return `row` mod 2^width for the (select, width) case whose select is high, or all of it if none is."""
    bounds = sorted({row.shift, row.top, *(width for _, width in cases if row.shift < width < row.top)})
    fields = []
    for start, stop in pairwise(bounds):
        field = row.bits[start - row.shift : stop - row.shift]
        selects = [select for select, width in cases if width <= start]
        fields.append(Mux(reduce_tree(Value.__or__, selects), 0, field) if selects else field)
    return Row(Cat(fields), row.shift)


def complement_operand(operand: Value, cases: Sequence[tuple[Value, int]]) -> Value:
    """Return the one's complement of `operand` in the width of the (select, width) case that is selected."""
    return truncate_to_selected_width(Row(~operand), cases).bits


def fold_by_selected_modulus(
    m: Module, rows: Sequence[Row], cases: Sequence[tuple[Value, FoldingReduction]]
) -> tuple[list[Row], list[int]]:
    """Like `reduce_partially` for the (select, reduction) case that is selected. With none, the sum is exact.

    While a case is selected, row i must be below 2^`reduction.tops[i]`. Each case has its own constant.
    """
    folded_cases, constants = [], []
    for index, (select, reduction) in enumerate(cases):
        modulus_bits, prefix = reduction.modulus_bits, f"curve{index}_"
        high_parts = [
            add_wire(m, f"{prefix}high{i}", row.slice_from(modulus_bits), top - modulus_bits)
            for i, (row, top) in enumerate(zip(rows, reduction.tops, strict=True))
            if top > modulus_bits
        ]
        terms, constant = fold_high_parts(m, high_parts, reduction, prefix)
        folded_cases.append((select, pack_rows(terms)))
        constants.append(constant)
    widths = [(select, reduction.modulus_bits) for select, reduction in cases]
    low_rows = [truncate_to_selected_width(row, widths) for row in rows]
    return [*low_rows, *select_rows(m, "residue_row", folded_cases)], constants


def reduce_by_selected_modulus(m: Module, value: Value, cases: Sequence[FullReductionCase]) -> Value:
    """Like `reduce_fully`, for the one of `cases` that is selected."""
    width = max(case.modulus for case in cases).bit_length() + 1
    estimates = [
        estimate_small_quotient(m, f"curve{index}_quotient", value[: largest.bit_length()], largest, modulus)
        for index, (_, largest, modulus) in enumerate(cases)
    ]

    def build_remainder(name: str, increment: int) -> Value:
        corrections = []
        for index, (case, (quotient, max_quotient)) in enumerate(zip(cases, estimates, strict=True)):
            multiples = [Const(-(q + increment) * case.modulus % 2**width) for q in range(max_quotient + 1)]
            corrections.append(
                (case.select, build_mux(m, f"curve{index}_{name}_correction", quotient, multiples))
            )
        return add_wire(
            m, name, value + add_wire(m, f"{name}_correction", build_one_hot_mux(corrections)), width
        )

    remainder, next_remainder = build_remainder("remainder", 0), build_remainder("next_remainder", 1)
    return Mux(next_remainder[-1], remainder, next_remainder)[:-1]
