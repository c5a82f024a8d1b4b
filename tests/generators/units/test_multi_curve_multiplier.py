"""The multiplier for several moduli, against integer arithmetic, with the moduli back to back."""

import random
from dataclasses import replace

from amaranth.sim import Simulator
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from generators.lib.naming import define_sequential_enum
from generators.options import MultiplierOptions, OperandWidths
from generators.units.multi_curve.multiplier import MultiCurveMultiplierUnit, share_multipliers
from generators.units.multipliers.factory import create_multiplier
from models.errors import Impossible

SPARSE_PRIMES = [2**7 - 1, 2**13 - 1, 2**16 + 1, 2**31 - 1, 2**32 - 5]
DENSE_PRIMES = [173, 11_579, 3_367_900_313]


@st.composite
def draw_shared_variants(draw):
    reduction = draw(st.sampled_from(["solinas", "table", "barrett", "montgomery", "tanik"]))
    primes = SPARSE_PRIMES + DENSE_PRIMES * (reduction != "solinas")
    moduli = draw(st.lists(st.sampled_from(primes), min_size=2, max_size=3, unique=True))
    options = MultiplierOptions(
        "interleaved",
        OperandWidths(draw(st.sampled_from([4, 7, 12, 40])), draw(st.sampled_from([3, 7, 12, 40]))),
        stages=draw(st.integers(1, 5)),
        ranges=draw(st.sampled_from(["reduced", "lazy"])),
        tile=draw(st.sampled_from([None, OperandWidths(3, 3)])),
        reduction=reduction,
    )
    try:
        return share_multipliers([create_multiplier(modulus, options) for modulus in moduli])
    except Impossible:
        return assume(False)


@settings(max_examples=20, phases=[Phase.generate], deadline=None)
@given(draw_shared_variants(), st.sampled_from([(0,), (0, -8, 2)]))
def test_each_product_is_right_and_on_time(variants, addends):
    modes = [(index, k) for index in range(len(variants)) for k in addends]
    mode_enum = define_sequential_enum("mode", [f"mode{number}" for number in range(len(modes))])
    unit, rng = MultiCurveMultiplierUnit(variants, modes, mode_enum, tag_width=5), random.Random(0)
    starts, expected_by_cycle, cycle = {}, {}, 0
    for tag in range(20):
        mode = rng.randrange(len(modes))
        variant, k = replace(variants[modes[mode][0]], addends=addends), modes[mode][1]
        a, b, c = (rng.choice([2**variant.width - 1, rng.getrandbits(variant.width)]) for _ in range(3))
        starts[cycle] = {"a": a, "b": b, "c": c, "mode": mode, "tag": tag}
        result = (a * b * pow(variant.radix, -1, variant.modulus) + k * c) % variant.modulus
        expected_by_cycle[cycle + variant.latency] = variant, tag, result
        cycle += variant.interval + rng.choice([0, 0, 2])

    async def run_products(context):
        for cycle in range(max(expected_by_cycle) + 2):
            context.set(unit.start, cycle in starts)
            for name, value in starts.get(cycle, {}).items():
                context.set(getattr(unit, name), value)
            assert context.get(unit.done) == (cycle in expected_by_cycle)
            if cycle in expected_by_cycle:
                variant, tag, result = expected_by_cycle[cycle]
                assert context.get(unit.done_tag) == tag
                assert context.get(unit.result) % variant.modulus == result
                assert context.get(unit.result) < variant.bound
            await context.tick()

    simulator = Simulator(unit)
    simulator.add_clock(1e-6)
    simulator.add_testbench(run_products)
    simulator.run()
