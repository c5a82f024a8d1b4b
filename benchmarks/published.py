"""Published figures that the manual and the tests compare with. The report's are in dse.results.published."""

from typing import Literal, NamedTuple

from dse.results.published import PUBLISHED_CORES

# Knežević, Nikov and Rombouts, "Low-Latency ECDSA Signature Verification".

TABLE_3_CORES = PUBLISHED_CORES["P-256", "nangate45"]
#: Latency times clock in Table 3, rounded, by the design of configs/cores/ that models each core.
PAPER_CYCLES = {
    "paper-mtr-64x64": 70_000,
    "paper-int-64x128": 38_000,
    "paper-kb2-32x64": 46_000,
    "paper-kb2-64x64": 25_000,
    "paper-mtr-256x256": 11_000,
}
#: The entry of `TABLE_3_CORES` for those of the designs that the paper synthesised in NanGate45.
PAPER_CORES = {
    name: next(core for core in TABLE_3_CORES if (core.design, core.clock_mhz) == key)
    for name, key in {
        "paper-mtr-64x64": ("multiply-then-reduce 64x64", 330),
        "paper-int-64x128": ("interleaved 64x128", 330),
        "paper-kb2-64x64": ("karatsuba-2 64x64", 333),
        "paper-mtr-256x256": ("multiply-then-reduce 256x256", 295),
    }.items()
}
PAPER_INVERTER_CYCLES = 742
#: Güneysu and Paar's u1·G + u2·Q on a Virtex-4, as that paper cites it.
VIRTEX_4_LATENCY_US = 749


# Scott, on the curves of Galbraith, Lin and Scott. The counts are multiplications in F(p).


class ScalarMultiplicationCount(NamedTuple):
    curve_name: str
    method: Literal["wnaf", "jsf"]
    use_endomorphism: bool
    multiplications: int


SCOTT_SCALAR_MULTIPLICATIONS = (
    ScalarMultiplicationCount("P-256", "wnaf", False, 2600),
    ScalarMultiplicationCount("GLS-127", "wnaf", False, 6641),
    ScalarMultiplicationCount("GLS-127", "jsf", True, 4423),
    ScalarMultiplicationCount("GLS-127", "wnaf", True, 4109),
)
#: A whole verification on GLS-127, by whether it uses the endomorphism.
SCOTT_VERIFICATIONS = {False: 7638, True: 5174}
