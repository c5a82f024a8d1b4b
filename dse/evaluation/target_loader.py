"""Loading each target once, with the fingerprint and provenance of its flow."""

import threading

from dse.flows.registry import TargetSource
from dse.flows.target import Target
from dse.results.record import Provenance
from dse.study.design import Design


class TargetLoader:
    """A thread-safe memo of targets and their fingerprints, which require reading the library."""

    def __init__(self) -> None:
        self._targets: dict[tuple[TargetSource, bool], tuple[Target, str]] = {}
        self._lock = threading.Lock()

    def load_target(self, design: Design) -> Target:
        return self._load_source(design.target, _needs_macros(design))[0]

    def get_fingerprint(self, design: Design) -> str:
        return self._load_source(design.target, _needs_macros(design))[1]

    def get_provenance(self, design: Design) -> Provenance:
        """Return the columns that identify the library, flow and tools behind the metrics of `design`."""
        # A named library's own macros are left out, so that cores with and without them share a front.
        target, fingerprint = self._load_source(design.target, needs_macros=False)
        return {
            "model_library": target.is_model,
            "tools": "; ".join(f"{tool} {version}" for tool, version in target.tool_versions.items()),
            # The prefix keeps a spreadsheet from parsing the hash as a number.
            "flow": f"flow-{fingerprint[:12]}",
        }

    def _load_source(self, source: TargetSource, needs_macros: bool) -> tuple[Target, str]:
        key = source, needs_macros
        with self._lock:
            if key not in self._targets:
                target = source.load_target(needs_macros=needs_macros)
                self._targets[key] = target, target.fingerprint
            return self._targets[key]


def _needs_macros(design: Design) -> bool:
    return design.hardware.options.get("core.storage") == "sram"
