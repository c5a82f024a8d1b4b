"""The conformance suite of inverters."""

import random
from collections.abc import Iterator, Sequence

from amaranth.sim import SimulatorContext

from dse.verification.conformance.bench import run_testbench
from generators.options import InverterOptions
from generators.plan.resolve import resolve_inverter_options
from generators.plan.variants import BUILT_IN_VARIANTS, VariantTables
from generators.units.inverters import Inverter
from models.ecc.standard_curves import get_curve


def run_inverter_suite(
    options: InverterOptions, variants: VariantTables = BUILT_IN_VARIANTS
) -> Iterator[str | None]:
    """Yield None or a failure message for each case, on the inverter that `options` describe."""
    inverter_class = variants.inverters[str(options.algorithm)]
    options = resolve_inverter_options(options, variants)
    exhaustive_cases = [
        (modulus, a, b) for modulus in (13, 19) for a in range(modulus) for b in range(1, modulus)
    ]
    random.Random(1).shuffle(exhaustive_cases)
    yield from _check_divisions(inverter_class((13, 19), options), exhaustive_cases)

    p, n = get_curve("P-256").p, get_curve("P-256").n
    extreme_cases = [(p, p - 1, 2**255), (p, 1, p - 1), (n, n - 1, 1), (n, n - 2, n // 3)]
    yield from _check_divisions(inverter_class((p, n), options), extreme_cases)

    for modulus in (3, 5, 7, 17, 31, 127, 257, 1021, 2039):
        inverter = inverter_class((modulus,), options)
        max_cycles = inverter.worst(modulus)
        for b in range(1, modulus):
            cycles = inverter.cycles(modulus, b)
            is_as_stated = cycles == max_cycles if options.constant_time else cycles <= max_cycles
            failure = f"m = {modulus}, b = {b}: {cycles} cycles, but `worst` says {max_cycles}"
            yield None if is_as_stated else failure


def _check_divisions(inverter: Inverter, cases: Sequence[tuple[int, int, int]]) -> list[str | None]:
    """Run each (modulus, a, b) of `cases`, and return None or a failure message for each.

    Some divisions start after a delay, and some abort an earlier division.
    """
    unit, rng = inverter.create_component(), random.Random(0)
    outcomes: list[str | None] = []

    async def drive_inputs(context: SimulatorContext, **values: int) -> None:
        defaults = {"load": 0, "start": 0, "which": rng.getrandbits(1)}
        defaults |= {name: rng.getrandbits(inverter.width) for name in "ab"}
        for name, value in (defaults | values).items():
            context.set(getattr(unit, name), value)
        await context.tick()

    async def check_division(context: SimulatorContext, modulus: int, a: int, b: int) -> str | None:
        operands = {"start": 1, "b": b, "which": inverter.moduli.index(modulus)}
        if rng.randrange(8) == 0:
            await drive_inputs(context, load=1, a=1, **operands)
            for _ in range(rng.randrange(min(inverter.cycles(modulus, b), 40))):
                await drive_inputs(context)
        if rng.randrange(4):
            await drive_inputs(context, load=1, a=a, **operands)
        else:
            for values in ({"load": 1, "a": a}, {}, operands):
                await drive_inputs(context, **values)
        await drive_inputs(context)
        cycles = 1
        while context.get(unit.busy) and cycles <= inverter.worst(modulus):
            await context.tick()
            cycles += 1
        if cycles != inverter.cycles(modulus, b):
            return f"it is busy for {cycles} cycles, but `cycles` says {inverter.cycles(modulus, b)}"
        for _ in range(2):
            if (result := context.get(unit.result)) != (expected := a * pow(b, -1, modulus) % modulus):
                return f"the result is {result:#x}, not {expected:#x}"
            await drive_inputs(context)
        return None

    async def run_cases(context: SimulatorContext) -> None:
        for modulus, a, b in cases:
            failure = await check_division(context, modulus, a, b)
            outcomes.append(failure and f"m = {modulus:#x}, a = {a:#x}, b = {b:#x}: {failure}")

    run_testbench(unit, run_cases)
    return outcomes
