"""The metrics of a design: keys of `--json`, columns of `results.csv` and subjects of `[choose]`."""

from collections.abc import Collection
from dataclasses import dataclass, field

from dse import quantities
from dse.quantities import UnitScale


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    unit: str = ""
    #: The units that a constraint on this metric accepts.
    units: UnitScale = field(default_factory=lambda: quantities.COUNT)
    is_integer: bool = False

    def format_value(self, value: float) -> str:
        """Return `value` with its unit, rounded to an integer or to four significant digits."""
        digits = f"{value:,.0f}" if self.is_integer or value >= 1e4 else f"{float(f'{value:.4g}'):,g}"
        return f"{digits}{'' if self.unit.startswith('/') else ' '}{self.unit}".strip()


METRICS = {
    metric.key: metric
    for metric in (
        Metric("area_kge", "area", "kGE", quantities.KILOGATES),
        Metric("area_um2", "cell area", "µm²", quantities.SQUARE_MICRONS),
        Metric("macro_area_um2", "macro area", "µm²", quantities.SQUARE_MICRONS),
        Metric("clock_gates", "clock gates", is_integer=True),
        Metric("luts", "LUTs", is_integer=True),
        Metric("ffs", "flip-flops", is_integer=True),
        Metric("dsps", "DSP blocks", is_integer=True),
        Metric("brams", "block RAMs", is_integer=True),
        Metric("min_period_ns", "shortest period", "ns", quantities.NANOSECONDS),
        Metric("clock_mhz", "clock", "MHz", quantities.MEGAHERTZ),
        Metric("cycles_mean", "mean cycles"),
        Metric("cycles_worst", "worst cycles", is_integer=True),
        Metric("interval", "issue interval", "cycles", is_integer=True),
        Metric("latency_us", "mean latency", "µs", quantities.MICROSECONDS),
        Metric("latency_worst_us", "worst latency", "µs", quantities.MICROSECONDS),
        Metric("rate_per_s", "rate", "/s", quantities.PER_SECOND),
        Metric("area_time_sge", "area × time", "s·GE", quantities.SECOND_GATES),
        Metric("energy_nj", "energy", "nJ", quantities.NANOJOULES),
        Metric("power_mw", "power", "mW", quantities.MILLIWATTS),
        Metric("leakage_mw", "leakage", "mW", quantities.MILLIWATTS),
        Metric("sign_us", "signing", "µs", quantities.MICROSECONDS),
        Metric("sign_after_hash_us", "signing after the hash", "µs", quantities.MICROSECONDS),
        Metric("known_key_us", "verification under a known key", "µs", quantities.MICROSECONDS),
        Metric("derive_us", "deriving a public key", "µs", quantities.MICROSECONDS),
        Metric("compressed_us", "verification under a compressed key", "µs", quantities.MICROSECONDS),
        Metric("reconstruct_us", "reconstructing a key", "µs", quantities.MICROSECONDS),
        Metric("sign_nj", "energy of signing", "nJ", quantities.NANOJOULES),
        Metric("known_key_nj", "energy under a known key", "nJ", quantities.NANOJOULES),
        Metric("derive_nj", "energy of deriving a public key", "nJ", quantities.NANOJOULES),
        Metric("compressed_nj", "energy under a compressed key", "nJ", quantities.NANOJOULES),
        Metric("reconstruct_nj", "energy of reconstructing a key", "nJ", quantities.NANOJOULES),
    )
}

#: The energy of a verification, or of a unit's operation.
ENERGY = "energy_nj"
#: The energy of each optional operation of a core, by its latency.
OPERATION_ENERGY_METRICS = {
    f"{operation}_us": f"{operation}_nj"
    for operation in ("sign", "known_key", "derive", "compressed", "reconstruct")
}
#: The metrics that need the power tables of a cell library.
POWER_METRICS = (ENERGY, "power_mw", "leakage_mw", *OPERATION_ENERGY_METRICS.values())

ASIC_ONLY_METRICS = frozenset(
    {"area_kge", "area_um2", "macro_area_um2", "clock_gates", "area_time_sge", *POWER_METRICS}
)
FPGA_ONLY_METRICS = frozenset({"luts", "ffs", "dsps", "brams"})

#: The latency of each optional operation of a core, with the options of which any one enables it.
OPERATION_METRICS = {
    "sign_us": ("core.signing",),
    "sign_after_hash_us": ("core.signing",),
    "known_key_us": ("core.known_keys", "core.fixed_key"),
    "derive_us": ("core.key_derivation",),
    "compressed_us": ("core.compressed_keys",),
    "reconstruct_us": ("core.implicit_keys",),
}

#: The generic name of the area metric, which `infer_area_metric` resolves to one of `AREA_METRICS`.
AREA = "area"
AREA_METRICS = ("area_kge", "luts")
#: The metrics that a table of several designs shows, where they apply.
HEADLINE_METRICS = (
    "area_kge",
    "luts",
    "dsps",
    "brams",
    "clock_mhz",
    "cycles_mean",
    "latency_us",
    "latency_worst_us",
    "rate_per_s",
    "sign_us",
    "known_key_us",
    ENERGY,
    "power_mw",
)


def infer_area_metric(available: Collection[str]) -> str:
    """Return the key that `area` stands for in results that have values for the `available` metrics.

    Stored results cannot ask their target, since its library may be absent.
    """
    return next((key for key in AREA_METRICS if key in available), AREA_METRICS[0])
