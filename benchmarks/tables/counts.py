"""The figures that come from the models without a measurement: operation counts and issue intervals."""

from benchmarks.published import SCOTT_SCALAR_MULTIPLICATIONS, SCOTT_VERIFICATIONS
from benchmarks.tables.markdown import FragmentBuilders, TableRows
from generators.options import MultiplierOptions
from generators.plan.unit_plan import plan_multiplier
from generators.units.multipliers import ARCHITECTURES
from generators.units.sha2.config import COMPRESSORS, Sha2Config
from models.arithmetic.sha2 import SHA256, SHA512
from models.ecc.standard_curves import get_curve
from models.programs.operation_counts import (
    count_formula_ops,
    count_scalar_multiplication_products,
    count_verification_products,
)


def format_paper_counts() -> str:
    curve = get_curve("P-256")
    counts = count_formula_ops(curve)
    return (
        f"{counts['DBL'].multiplications} multiplications in a doubling, "
        f"{counts['ADD'].multiplications} in an addition "
        f"and {float(count_verification_products(curve)):,.0f} in a verification"
    )


def build_interval_table() -> TableRows:
    options = MultiplierOptions()
    yield ["`architecture`", f"Interval on P-256 with a {options.word} word, cycles"]
    for name in ARCHITECTURES:
        yield [f"`{name}`", plan_multiplier(get_curve("P-256"), MultiplierOptions(name)).interval]


def build_hash_cycle_table() -> TableRows:
    yield [
        "`hash.architecture`",
        "Cycles to start a message",
        "For each SHA-256 block",
        "For each SHA-384 or SHA-512 block",
    ]
    for name in COMPRESSORS:
        config = Sha2Config((SHA256, SHA512), name)
        block_cycles = list(map(config.count_block_cycles, config.algorithms))
        yield [f"`{name}`", config.count_cycles(SHA256, 0) - block_cycles[0], *block_cycles]


def build_scott_table() -> TableRows:
    yield ["Curve", "Method", "Counted", "Published", "Difference"]
    for curve_name, method, use_endomorphism, published in SCOTT_SCALAR_MULTIPLICATIONS:
        curve = get_curve(curve_name)
        count = float(count_scalar_multiplication_products(curve, method, use_endomorphism=use_endomorphism))
        label = f"`{method}`" + " with the endomorphism" * use_endomorphism
        yield [curve_name, label, count, published, f"{count / published - 1:+.1%}"]


BUILDERS: FragmentBuilders = {
    "paper_counts": format_paper_counts,
    "intervals": build_interval_table,
    "hash_cycles": build_hash_cycle_table,
    "scott": build_scott_table,
    "scott_verifications": lambda: (
        f"{SCOTT_VERIFICATIONS[True]:,} with the endomorphism and {SCOTT_VERIFICATIONS[False]:,} without"
    ),
}
