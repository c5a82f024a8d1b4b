"""The targets that a study can name, and which flow serves each."""

from dataclasses import dataclass
from pathlib import Path

from dse.flows import asic
from dse.flows.asic.liberty.pin_maps import MacroPinMap, PinMapSetting
from dse.flows.fpga.target import FPGA_TARGETS, FpgaTarget, get_fpga_target
from dse.flows.target import Target
from dse.metrics import METRICS

LIBRARY_NAMES = asic.NAMED_LIBRARIES
TARGET_NAMES = (*LIBRARY_NAMES, *FPGA_TARGETS)

#: A value of the `target` key, in the types of TOML.
type TargetSetting = str | dict[str, str | list[str] | dict[str, list[str]] | PinMapSetting]


@dataclass(frozen=True)
class TargetSource:
    """A target as a study names it. Only `load_target` reads or downloads a file."""

    name: str | None = None
    files: tuple[Path, ...] = ()
    dont_use: tuple[str, ...] = ()
    #: The name and the files of each further corner, sorted by name.
    corners: tuple[tuple[str, tuple[Path, ...]], ...] = ()
    wire_load: str | None = None
    #: The files of SRAM macros, or None for those that a named library offers.
    macros: tuple[Path, ...] | None = None
    macro_pins: MacroPinMap | None = None

    @property
    def setting(self) -> TargetSetting:
        """The value of the `target` key that parses to this source."""
        if len(self.files) <= 1 and self == TargetSource(self.name, self.files):
            return self.name or str(self.files[0])
        table: dict[str, str | list[str] | dict[str, list[str]] | PinMapSetting] = {
            "name": self.name or "",
            "files": list(map(str, self.files)),
            "dont_use": list(self.dont_use),
            "corners": {name: list(map(str, files)) for name, files in self.corners},
            "wire_load": self.wire_load or "",
            "macros": list(map(str, self.macros or ())),
            "macro_pins": self.macro_pins.setting if self.macro_pins else {},
        }
        # `dont_use` stays when it is empty, so that stored results keep matching their designs.
        kept_keys = ("dont_use",) if self.macros is None else ("dont_use", "macros")
        return {key: value for key, value in table.items() if value or key in kept_keys}

    @property
    def target_class(self) -> type[Target]:
        """The class that `load_target` instantiates, which has `area_metric` and `supported_metrics`."""
        return FpgaTarget if self.name in FPGA_TARGETS else asic.LibertyTarget

    @property
    def unsupported_metrics(self) -> frozenset[str]:
        """The metrics that no result on this target has."""
        return frozenset(METRICS) - self.target_class.supported_metrics

    def load_target(self, needs_macros: bool = False) -> Target:
        """Return the target. A named library's own macros are downloaded and read only if `needs_macros`."""
        if self.name in FPGA_TARGETS:
            return get_fpga_target(self.name)
        return asic.liberty_target(
            self.name or self.files,
            self.dont_use,
            corners=dict(self.corners),
            wire_load=self.wire_load,
            macros=self.macros if needs_macros else self.macros or (),
            macro_pins=self.macro_pins,
        )
