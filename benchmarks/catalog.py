"""The designs and studies that results/ holds, and the configuration that each is measured from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import dse

ROOT = Path(__file__).parents[1]
RESULTS_DIRECTORY = ROOT / "results"
CORE_RESULTS_PATH = RESULTS_DIRECTORY / "cores/results.csv"

SWEEPS = (
    "paper-multipliers",
    "paper-inverters",
    "paper-ecp5",
    "paper-cores",
    "p224-reductions",
    "signing",
    "known-keys",
    "endomorphisms",
)
EXPLORATIONS = ("default", "full-space", "ecp5-25k")
ASIC_HEADLINE_CORES = ("fastest", "efficient", "smallest")
_OTHER_CORES = (
    "ecp5",
    "boot",
    "paper-mtr-64x64",
    "signer",
    "known-key",
    "secp256k1-glv",
    "gls127",
    "v2x",
    "multi-curve",
    "smallest-sram",
    "secure-boot",
    "v2x-engine",
    "server",
)
#: The cores whose energy the manual compares.
ENERGY_CORES = (
    "low-energy",
    "paper-mtr-256x256",
    "paper-kb2-64x64",
    "paper-kb2-32x64",
    "paper-mtr-64x64",
    "paper-int-64x128",
    "any-curve",
    *ASIC_HEADLINE_CORES,
)
#: The libraries, besides NanGate45, on which `smallest` is measured and exported.
OTHER_LIBRARIES = ("ihp-sg13g2", "gf180", "asap7")
#: Overrides of `signer-small` that give the cost of each defence alone. All keep its comb.
_NO_DEFENCES = {
    "core.nonce": "external",
    "core.blinding": "false",
    "core.verify_after_sign": "false",
    "core.sign_teeth": "5",
}
_SINGLE_DEFENCES: dict[str, dict[str, str]] = {
    "undefended": {},
    "nonces": {"core.nonce": "hedged"},
    "blinding": {"core.blinding": "true"},
    "verify": {"core.verify_after_sign": "true"},
}


@dataclass(frozen=True)
class CoreBenchmark:
    """A row of results/cores: `configs/cores/<design_name>.toml` with `overrides`."""

    design_name: str
    overrides: Mapping[str, str] = field(default_factory=dict)
    #: Whether the row is recorded only if the design can also be exported.
    requires_export: bool = False

    def load_design(self) -> dse.Design:
        return dse.load_design(ROOT / f"configs/cores/{self.design_name}.toml", self.overrides)


#: By the value of the `study` column, in the order of the rows.
CORE_BENCHMARKS = {
    **{name: CoreBenchmark(name) for name in (*ASIC_HEADLINE_CORES, *_OTHER_CORES, *ENERGY_CORES)},
    **{name: CoreBenchmark(name) for name in ("signer-hardened", "signer-small")},
    **{
        f"signer-small-{name}": CoreBenchmark("signer-small", {**_NO_DEFENCES, **defence})
        for name, defence in _SINGLE_DEFENCES.items()
    },
    **{
        f"{name}-slow": CoreBenchmark(name, {"target": "nangate45-slow", "clock": "max"})
        for name in ASIC_HEADLINE_CORES
    },
    **{
        f"smallest-{target}": CoreBenchmark(
            "smallest", {"target": target, "clock": "max"}, requires_export=True
        )
        for target in OTHER_LIBRARIES
    },
    "smallest-sram-ihp-sg13g2": CoreBenchmark(
        "smallest-sram", {"target": "ihp-sg13g2", "clock": "max"}, requires_export=True
    ),
}


def get_study_file(name: str) -> str:
    """Return the study file of `results/<name>`, relative to `ROOT`."""
    return f"configs/{'ecp5' if name == 'ecp5-25k' else name}.toml"
