"""Combinational modular reduction: folding, Barrett's quotient estimate, and the final full reduction.

`models.arithmetic.folding` and `models.arithmetic.barrett` derive the constants and the bounds.
"""

from collections.abc import Sequence

from amaranth import Const, Module, Mux, Value

from generators.lib.logic import add_wire, build_mux
from generators.lib.multi_operand import Row, pack_rows, total
from generators.lib.naming import add_comment, name_value
from models.arithmetic.barrett import BarrettReduction
from models.arithmetic.folding import TABLE_INDEX_BITS, FoldingReduction, derive_solinas_terms


def reduce_partially(
    m: Module, rows: Sequence[Row], modulus: int, enable: Value | None = None, force_tables: bool = False
) -> tuple[list[Row], int]:
    """Fold `rows`, and return rows and a constant whose sum is congruent to theirs mod `modulus`.

    The caller adds `FoldingReduction.offset`, which keeps the sum non-negative. While `enable` is low, the
    high bits are not folded and the sum is exact. `force_tables` uses lookup tables for a sparse prime too.
    """
    reduction = FoldingReduction(modulus, [row.top for row in rows], force_tables)
    modulus_bits = reduction.modulus_bits
    wide_rows = [row for row in rows if row.top > modulus_bits]
    high_parts = [add_wire(m, f"high{i}", row.slice_from(modulus_bits)) for i, row in enumerate(wide_rows)]
    for high in high_parts[:1]:
        add_comment(
            high, f"The bits of each row from 2^{modulus_bits} up are folded into congruent lower terms."
        )
    terms = [row.truncate_to(modulus_bits) for row in rows]
    if enable is not None:
        terms += [Row(Mux(enable, 0, high), modulus_bits) for high in high_parts]
        high_parts = [name_value(f"fold{i}", Mux(enable, high, 0)) for i, high in enumerate(high_parts)]
    residues, constant = fold_high_parts(m, high_parts, reduction)
    return pack_rows(terms + residues), constant


def fold_high_parts(
    m: Module, high_parts: Sequence[Value], reduction: FoldingReduction, prefix: str = ""
) -> tuple[list[Row], int]:
    """Return rows and a constant whose sum is congruent to 2^L·Σ `high_parts`. Wire names get `prefix`."""
    terms, constant = [], 0
    if reduction.is_solinas:
        for high in high_parts:
            for start, length, shift, sign in derive_solinas_terms(reduction.modulus, len(high)):
                bits = high[start : start + length]
                terms.append(Row(bits if sign > 0 else ~bits, shift))
                constant -= (sign < 0) * (2**length - 1 << shift)
    elif high_parts:
        (high_width,) = reduction.high_widths
        high_sum = total(m, f"{prefix}high_sum", [Row(high) for high in high_parts], high_width)
        for index, table in enumerate(reduction.compute_tables(high_width)):
            address = high_sum[TABLE_INDEX_BITS * index :][:TABLE_INDEX_BITS]
            terms.append(Row(build_mux(m, f"{prefix}residue{index}", address, table)))
    return terms, constant


def multiply_by_constant(
    value: Value, digits: Sequence[tuple[int, int]], width: int, addend: int = 0
) -> list[Row]:
    """Return rows whose sum mod 2^`width` is `addend` + Σ sign·`value`·2^shift over the signed `digits`.

    A negative shift truncates its term.
    """
    rows = []
    for sign, shift in digits:
        bits, row_shift = Row(value[max(-shift, 0) :], max(shift, 0)).truncate_to(width)
        rows.append(Row(bits if sign > 0 else ~bits, row_shift))
        addend -= (sign < 0) * (2 ** len(bits) - 1 << row_shift)
    return [*pack_rows(rows), Row(Const(addend % 2**width, width))]


def estimate_barrett_quotient(m: Module, rows: Sequence[Row], reduction: BarrettReduction) -> Value:
    """Return the quotient estimate q of `reduction` for the sum of `rows`."""
    modulus_bits = reduction.modulus_bits
    high_parts = [Row(row.slice_from(modulus_bits)) for row in rows if row.top > modulus_bits]
    high_sum = total(m, "high_sum", high_parts, reduction.high_bits)
    # 2^L / m < 2, so the quotient is at most twice the high part.
    width = reduction.guard_bits + reduction.high_bits + 1
    terms = multiply_by_constant(high_sum, reduction.estimate_terms, width, reduction.rounding_constant)
    return total(m, "estimate", terms, width)[reduction.guard_bits :]


def estimate_small_quotient(
    m: Module, name: str, value: Value, largest: int, modulus: int
) -> tuple[Value, int]:
    """Return a wire `name` with ⌊`value`/`modulus`⌋ or one less, and its maximum for `value` ≤ `largest`."""
    shift = modulus.bit_length() - 2
    quotients = [(leading_bits << shift) // modulus for leading_bits in range((largest >> shift) + 1)]
    quotient = build_mux(m, name, value[shift:], quotients)
    add_comment(quotient, "Full reduction: the leading bits give the quotient by the modulus, or one less.")
    return quotient, quotients[-1]


def reduce_fully(m: Module, value: Value, largest: int, modulus: int) -> Value:
    """Return `value` mod `modulus`, given 0 ≤ `value` ≤ `largest`.

    A table on the leading bits gives the quotient or one less, and both remainders are computed in parallel.
    """
    modulus_bits = modulus.bit_length()
    width = modulus_bits + 1
    quotient, max_quotient = estimate_small_quotient(m, "quotient", value, largest, modulus)

    def build_remainder(name: str, increment: int) -> Value:
        multiples = [-(q + increment) * modulus % 2**width for q in range(max_quotient + 1)]
        return add_wire(m, name, value + build_mux(m, f"{name}_correction", quotient, multiples), width)

    remainder, next_remainder = build_remainder("remainder", 0), build_remainder("next_remainder", 1)
    return Mux(next_remainder[-1], remainder, next_remainder)[:modulus_bits]
