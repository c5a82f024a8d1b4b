"""Full-width field multipliers. To add an architecture, add a module here and an entry in `ARCHITECTURES`."""

from generators.units.multipliers.base import Multiplier
from generators.units.multipliers.interleaved import Interleaved
from generators.units.multipliers.karatsuba import Karatsuba, TwoLevelKaratsuba
from generators.units.multipliers.multiply_then_reduce import MultiplyThenReduce
from generators.units.multipliers.option_values import ReductionMethod

ARCHITECTURES: dict[str, type[Multiplier]] = {
    "multiply-then-reduce": MultiplyThenReduce,
    "interleaved": Interleaved,
    "karatsuba-1": Karatsuba,
    "karatsuba-2": TwoLevelKaratsuba,
}
#: The reductions that start at the least significant digit, and leave a factor 1/R in the product.
MONTGOMERY_REDUCTIONS = (ReductionMethod.MONTGOMERY, ReductionMethod.TANIK)
