"""The paper's rule that converts a verification rate into a latency limit for one multiplication."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import pandas as pd

from dse.errors import InputError
from dse.study.curves import parse_curve
from models.ecc.curves import Curve
from models.programs.operation_counts import count_verification_products, round_up_count


@cache
def count_budgeted_products(curve: Curve) -> int:
    """Return the field multiplications that are budgeted for one verification on `curve`."""
    return round_up_count(count_verification_products(curve))


def compute_budget_us(multipliers: pd.DataFrame, rate: float) -> float | None:
    """Return the latency in µs that `multipliers` may have for `rate` verifications per second.

    Return None if the rows are for several curves, or are in format 1 and their curve file is absent.
    """
    if multipliers["curve"].nunique() != 1:
        return None
    if len(product_counts := multipliers["verification_products"].loc[lambda counts: counts > 0]):
        return 1e6 / (rate * product_counts.max())
    with suppress(InputError):
        curve = parse_curve(multipliers["curve"].iloc[0], Path()).curve
        return 1e6 / (rate * count_budgeted_products(curve))
    return None
