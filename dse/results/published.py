"""Published results, which the report shows beside the measured ones but never ranks with them."""

from typing import NamedTuple

AUTHORS = "Knežević, Nikov and Rombouts"


class PublishedCore(NamedTuple):
    design: str
    area_kge: float
    clock_mhz: float
    latency_us: float


#: By curve and target, from Table 3 of "Low-Latency ECDSA Signature Verification" (commercial synthesis).
PUBLISHED_CORES = {
    ("P-256", "nangate45"): (
        PublishedCore("multiply-then-reduce 64x64", 223.1, 330, 212),
        PublishedCore("interleaved 64x128", 253.4, 330, 115),
        PublishedCore("interleaved 64x128", 322.1, 500, 76),
        PublishedCore("karatsuba-2 64x64", 373.1, 333, 75),
        PublishedCore("multiply-then-reduce 256x256", 1033.9, 295, 37),
    )
}
