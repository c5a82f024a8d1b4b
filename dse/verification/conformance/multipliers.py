"""The conformance suite of multipliers."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import cycle, product

from amaranth.sim import SimulatorContext

from dse.verification.conformance.bench import run_testbench
from dse.verification.vectors.operands import generate_operand_pairs
from generators.options import MultiplierOptions, OperandWidths
from generators.plan.variants import BUILT_IN_VARIANTS, VariantTables
from generators.units.multipliers import Multiplier
from generators.units.multipliers.factory import create_multiplier
from models.ecc.standard_curves import get_curve
from models.errors import Impossible

ADDENDS = (0, 1, -1, 2, -4, 8, -8)
_FULL_WIDTH_WORD = OperandWidths(2048, 2048)


def run_multiplier_suite(
    options: MultiplierOptions, variants: VariantTables = BUILT_IN_VARIANTS
) -> Iterator[str | None]:
    """Yield None or a failure message for each product, on the multiplier that `options` describe.

    A configuration that raises Impossible is retried with a full-width word, and otherwise omitted.
    """
    build_if_possible = partial(_build_if_possible, variants)
    for variant in build_if_possible(29, replace(options, word=OperandWidths(3, 2), ranges="reduced")):
        yield from check_products(variant, list(product(range(32), range(32))))

    # Primes that are −1, 1 and neither mod a word, with words that do not divide their length.
    moduli = cycle([8191, 65521, 8179] if options.reduction in (None, "solinas") else [8191, 40961, 50021])
    words = cycle([OperandWidths(3, 5), OperandWidths(4, 2), OperandWidths(4, 4), OperandWidths(6, 3)])
    for ranges, stages in product(("reduced", "lazy"), range(1, 9)):
        modulus = next(moduli)
        pipelined_options = replace(
            options, word=next(words), stages=stages, ranges=ranges, tile=OperandWidths(2, 2)
        )
        for variant in build_if_possible(modulus, pipelined_options, modulus.bit_length() + stages % 2):
            yield from check_products(replace(variant, addends=ADDENDS), sample_extreme_operands(variant, 10))

    full_width_options = replace(options, word=_FULL_WIDTH_WORD, tile=OperandWidths(64, 3), ranges="lazy")
    for variant in build_if_possible(8191, full_width_options):
        yield from check_products(replace(variant, addends=ADDENDS), sample_extreme_operands(variant, 30))
        if variant.interval == 1:
            yield from check_products(replace(variant, squares=True), sample_extreme_operands(variant, 30))

    for variant in build_if_possible(get_curve("P-256").p, replace(options, word=OperandWidths(64, 64))):
        yield from check_products(variant, sample_extreme_operands(variant, 8))


def sample_extreme_operands(variant: Multiplier, count: int) -> list[tuple[int, int]]:
    """Return the largest operands of `variant`, and a seeded sample of `count` other edge cases."""
    max_operand = 2**variant.width - 1
    pairs = generate_operand_pairs(variant.modulus, max_operand + 1, 200)
    return [(max_operand, max_operand), *random.Random(0).sample(pairs, count)]


def check_products(variant: Multiplier, pairs: Sequence[tuple[int, int]]) -> Iterator[str | None]:
    """Yield None or a failure message for the product of each of `pairs` on `variant`.

    Products start at the issue interval, with random gaps. Between starts, the inputs are random.
    """
    unit, rng, max_operand = variant.create_component(tag_width=3), random.Random(0), 2**variant.width - 1
    inputs_by_cycle, next_start = {}, 0
    for index, (a, b) in enumerate(pairs):
        c = rng.choice([0, max_operand, rng.randint(0, max_operand)])
        mode = rng.randrange(len(variant.addends))
        inputs_by_cycle[next_start] = {
            "start": 1,
            "a": a,
            "b": a if variant.squares else b,
            "c": c,
            "mode": mode,
            "tag": index % 8,
        }
        next_start += variant.interval + (rng.randrange(2 * variant.latency) if rng.randrange(8) == 0 else 0)
    results: dict[int, tuple[int | None, int]] = {}

    async def drive_inputs(context: SimulatorContext) -> None:
        for cycle_index in range(next_start + 2 * variant.latency):
            if cycle_index in inputs_by_cycle or cycle_index - 1 in inputs_by_cycle:
                random_inputs = {
                    name: rng.getrandbits(variant.width) for name in ("a", "b", "c", "mode", "tag")
                }
                for name, value in inputs_by_cycle.get(cycle_index, random_inputs | {"start": 0}).items():
                    context.set(getattr(unit, name), value)
            if context.get(unit.done):
                results[cycle_index - variant.latency] = context.get(unit.done_tag), context.get(unit.result)
            await context.tick()

    run_testbench(unit, drive_inputs)
    for start, port_values in inputs_by_cycle.items():
        yield _diagnose_product(variant, port_values, *results.pop(start, (None, 0)))
    if results:
        yield f"with {variant.stages} stages, `done` is high when no product is expected"


def _diagnose_product(
    variant: Multiplier, port_values: dict[str, int], tag: int | None, result: int
) -> str | None:
    """Return a failure message if `tag` or `result` is wrong for the inputs in `port_values`."""
    a, b, c = (port_values[name] for name in "abc")
    k, p = variant.addends[port_values["mode"]], variant.modulus
    expected = (a * b * pow(variant.radix, -1, p) + k * c) % p
    if tag != port_values["tag"]:
        failure = f"there is no result after its latency of {variant.latency}"
    elif result % p != expected:
        failure = f"the result is {result:#x}, not {expected:#x}"
    elif result >= variant.bound:
        failure = f"the result {result:#x} is not below {variant.bound:#x}"
    else:
        return None
    operands = f"a = {a:#x}, b = {b:#x}" + f", addend {k}·{c:#x}" * bool(k)
    return f"p = {p:#x}, word {variant.options.word}, {variant.stages} stages, {operands}: {failure}"


def _build_if_possible(
    variants: VariantTables, modulus: int, options: MultiplierOptions, width: int = 0
) -> list[Multiplier]:
    """Return the multiplier for `options`, else its full-width form, else nothing, as a list."""
    for word in (options.word, _FULL_WIDTH_WORD):
        with suppress(Impossible):
            return [create_multiplier(modulus, replace(options, word=word), width, variants.multipliers)]
    return []
