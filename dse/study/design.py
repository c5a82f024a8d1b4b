"""One point of the design space."""

from dataclasses import dataclass
from html import escape
from typing import Any

import tomli_w

from dse.flows.registry import TargetSource
from dse.quantities import format_clock
from dse.study.hardware import HardwareConfig
from dse.study.schema import NO_BUS, serialize_option


@dataclass(frozen=True)
class Design:
    """Hardware on a target, at a clock. A `clock_mhz` of None is `max`."""

    hardware: HardwareConfig
    #: The name or the absolute path by which a design file gives the curve.
    curve_setting: str
    target: TargetSource
    clock_mhz: float | None

    @property
    def period_ns(self) -> float | None:
        return self.clock_mhz and round(1000 / self.clock_mhz, 6)

    @property
    def settings(self) -> dict[str, object]:
        """The values of a study that has only this design, by dotted key."""
        files = list(
            dict.fromkeys(str(extension.file) for extension in self.hardware.extensions if extension.file)
        )
        return {
            **({"extensions": files} if files else {}),
            "kind": self.hardware.kind,
            "curve": self.curve_setting,
            "target": self.target.setting,
            "clock": format_clock(self.clock_mhz),
            "reset": self.hardware.reset,
            "bus": self.hardware.bus or NO_BUS,
            **{key: serialize_option(value) for key, value in self.hardware.options.items()},
        }

    def to_toml(self) -> str:
        """Return the design file that loads as this design."""
        document: dict[str, Any] = {}
        for key, value in self.settings.items():
            table, _, name = key.rpartition(".")
            (document.setdefault(table, {}) if table else document)[name] = value
        return tomli_w.dumps(document)

    def __str__(self) -> str:
        return self.to_toml()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.to_toml())}</pre>"
