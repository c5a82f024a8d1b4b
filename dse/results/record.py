"""The typed result of measuring or predicting one design."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TypedDict

from dse.study.design import Design


class ResultStatus(StrEnum):
    OK = "ok"
    IMPOSSIBLE = "impossible"
    MISSES_CLOCK = "misses its clock"
    FAILS_SIMULATION = "fails simulation"
    FAILED = "failed"


class ResultSource(StrEnum):
    MEASURED = "measured"
    PREDICTED = "predicted"


class Provenance(TypedDict):
    """The library, flow and tools behind a result, by column."""

    model_library: bool
    tools: str
    flow: str


@dataclass(frozen=True)
class ResultRecord:
    """The outcome for `design`. `METADATA_COLUMNS` documents the fields from `provenance` on."""

    design: Design
    status: ResultStatus = ResultStatus.OK
    #: Why `status` is not OK.
    reason: str | None = None
    source: ResultSource = ResultSource.MEASURED
    #: Values by metric key. A metric that does not apply is absent.
    metrics: Mapping[str, float] = field(default_factory=dict)
    #: For a core that the search built, the metrics that were predicted just before.
    predicted_metrics: Mapping[str, float] = field(default_factory=dict)
    #: For the search's energy model, the toggles of the output ports during one operation.
    output_toggles: float = 0
    provenance: Provenance | None = None
    domain: str | None = None
    result_range: str | None = None
    verification_products: int | None = None
    area_by_unit: Mapping[str, float] = field(default_factory=dict)
    cycles_by_phase: Mapping[str, float] = field(default_factory=dict)
    rate_by_curve: Mapping[str, float] = field(default_factory=dict)
    energy_by_unit: Mapping[str, float] = field(default_factory=dict)
    energy_by_phase: Mapping[str, float] = field(default_factory=dict)
    energy_error: float | None = None
    energy_note: str | None = None
    critical_path: Sequence[tuple[str, float]] = ()
    vectors_passed: int | None = None
    recipe: str | None = None
    conditions: Mapping[str, str | int | float] = field(default_factory=dict)
    log: Path | None = None

    @property
    def is_ok(self) -> bool:
        return self.status is ResultStatus.OK

    @property
    def status_text(self) -> str:
        """The status, followed by a colon and the reason if there is one."""
        return self.status.value if self.reason is None else f"{self.status}: {self.reason}"
