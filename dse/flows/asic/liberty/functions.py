"""Boolean functions as truth tables: bit i is the value when variable k equals bit k of i."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import permutations

INVERTER, BUFFER, NAND2 = 0b01, 0b10, 0b0111
#: The sum and the carry of a full adder.
SUM3, MAJORITY3 = 0x96, 0xE8

_NAME = r"[\w\[\].]+"


def find_variables(expression: str) -> list[str]:
    return sorted(set(re.findall(_NAME, expression)) - {"0", "1"})


def compute_truth_table(
    expression: str, variables: Sequence[str], constants: Mapping[str, int] | None = None
) -> int | None:
    """Return the truth table of a Liberty `expression`, or None if it is malformed or has an unknown name.

    `constants` gives the values, 0 or 1, of names that are not among `variables`.
    """
    rows = range(1 << len(variables))
    true = (1 << len(rows)) - 1
    values = {name: sum(1 << row for row in rows if row >> k & 1) for k, name in enumerate(variables)}
    values |= {name: value * true for name, value in {"0": 0, "1": 1, **(constants or {})}.items()}
    tokens = [")", *reversed(re.findall(rf"{_NAME}|\S", expression))]

    def accept_token(*symbols: str) -> bool:
        return tokens[-1] in symbols and bool(tokens.pop())

    def parse_or() -> int:
        value = parse_and()
        while accept_token("+", "|"):
            value |= parse_and()
        return value

    def parse_and() -> int:
        value = parse_xor()
        while accept_token("*", "&") or tokens[-1] not in "+|)":  # juxtaposition is an AND too
            value &= parse_xor()
        return value

    def parse_xor() -> int:
        value = parse_operand()
        while accept_token("^"):
            value ^= parse_operand()
        return value

    def parse_operand() -> int:
        if accept_token("!"):
            return parse_operand() ^ true
        if accept_token("("):
            value = parse_or()
            accept_token(")")
        else:
            value = values[tokens.pop()]
        while accept_token("'"):
            value ^= true
        return value

    try:
        table = parse_or()
    except KeyError, IndexError:
        return None
    return table if tokens == [")"] else None


def is_satisfiable(condition: str, constants: Mapping[str, int]) -> bool:
    """Return whether a `when` condition can hold, given the `constants` on tied pins."""
    if not (condition and constants):
        return True
    variables = [name for name in find_variables(condition) if name not in constants]
    return compute_truth_table(condition, variables, constants) != 0


def infer_timing_sense(function: int, input_count: int, variable: int) -> str | None:
    """Return the `timing_sense` of `function` in a `variable`, or None if it does not depend on it."""
    steps = {
        (function >> (row | 1 << variable) & 1) - (function >> row & 1) for row in range(1 << input_count)
    } - {0}
    if len(steps) == 1:
        return "positive_unate" if 1 in steps else "negative_unate"
    return "non_unate" if steps else None


def permute_inputs(function: int, order: Sequence[int]) -> int:
    """Return the truth table of a gate whose input k is connected to variable `order[k]`."""
    rows = range(1 << len(order))
    return sum((function >> sum((row >> v & 1) << k for k, v in enumerate(order)) & 1) << row for row in rows)


@cache
def find_symmetries(input_count: int, functions: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Return the swaps of two inputs, or of two groups of inputs, that preserve all `functions`."""
    symmetries: list[tuple[int, ...]] = []
    involutions = [
        order for order in permutations(range(input_count)) if all(order[v] == k for k, v in enumerate(order))
    ]
    covered_pairs = {(k, k) for k in range(input_count)}
    for order in sorted(involutions, key=lambda order: sum(k != v for k, v in enumerate(order))):
        if (
            functions
            and not covered_pairs >= set(enumerate(order))
            and all(permute_inputs(function, order) == function for function in functions)
        ):
            symmetries.append(order)
            covered_pairs |= set(enumerate(order))
    return symmetries
