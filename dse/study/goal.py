"""The `[choose]` table: constraints on metrics, and one metric to minimize or maximize."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from dse.errors import InputError, error_context, resolve_name
from dse.metrics import AREA, ENERGY, METRICS, OPERATION_ENERGY_METRICS, OPERATION_METRICS
from dse.quantities import COUNT, parse_quantity

#: Short names of metrics. A constraint on `area` selects its metric by its unit.
METRIC_ALIASES = {
    "rate": "rate_per_s",
    "latency": "latency_us",
    "mean_latency": "latency_us",
    "worst_latency": "latency_worst_us",
    "area_time": "area_time_sge",
    "clock": "clock_mhz",
    "cycles": "cycles_mean",
    "energy": ENERGY,
    "power": "power_mw",
    "leakage": "leakage_mw",
    **{key.removesuffix("_us"): key for key in OPERATION_METRICS},
    **{key.replace("_nj", "_energy"): key for key in OPERATION_ENERGY_METRICS.values()},
}
#: An upper limit on time is a deadline, so it applies to the worst-case input.
_DEADLINE_METRICS = {"max_latency": "latency_worst_us", "max_cycles": "cycles_worst"}

_METRIC_NAMES = (AREA, *METRIC_ALIASES, *METRICS)
_OBJECTIVE_KEYS = ("minimize", "maximize")
GOAL_KEYS = (*_OBJECTIVE_KEYS, *(f"{bound}_{name}" for name in _METRIC_NAMES for bound in ("min", "max")))


@dataclass(frozen=True)
class Constraint:
    #: The key in `[choose]`, such as `max_latency`.
    key: str
    #: The key of the constrained metric, such as `latency_worst_us`.
    metric: str
    #: In the metric's base unit.
    limit: float

    @property
    def is_upper_bound(self) -> bool:
        return self.key.startswith("max")

    def __str__(self) -> str:
        metric = METRICS[self.metric]
        return f"{metric.label} {'≤' if self.is_upper_bound else '≥'} {metric.format_value(self.limit)}"


@dataclass(frozen=True)
class Goal:
    """The constraints and the objective that select a design. The default is the minimum area."""

    constraints: tuple[Constraint, ...] = ()
    objective: str = AREA
    maximize: bool = False

    def __str__(self) -> str:
        label = AREA if self.objective == AREA else METRICS[self.objective].label
        return ", ".join([f"{self.superlative} {label}", *map(str, self.constraints)])

    @property
    def superlative(self) -> str:
        return "highest" if self.maximize else "lowest"

    @property
    def metrics(self) -> list[str]:
        """The objective, which may be `area`, followed by the constrained metrics."""
        return [self.objective, *(constraint.metric for constraint in self.constraints)]

    @property
    def min_rate(self) -> float | None:
        """The required verifications per second, if there is such a constraint."""
        limits = [
            constraint.limit
            for constraint in self.constraints
            if constraint.metric == "rate_per_s" and not constraint.is_upper_bound
        ]
        return max(limits, default=None)

    def drop_constraints(self, metric: str) -> Goal:
        """Return a copy without the constraints on `metric`."""
        remaining = (constraint for constraint in self.constraints if constraint.metric != metric)
        return replace(self, constraints=tuple(remaining))

    def apply_overrides(self, table: Mapping[str, object]) -> Goal:
        """Return a copy with the `[choose]` keys of `table` applied. "none" removes a constraint."""
        constraints = {constraint.key: constraint for constraint in self.constraints}
        objective, maximize = self.objective, self.maximize
        values = {resolve_name("key", key, GOAL_KEYS): value for key, value in table.items()}
        if all(key in values for key in _OBJECTIVE_KEYS):
            raise InputError("give minimize or maximize, not both")
        for key, value in values.items():
            with error_context(key):
                if key in _OBJECTIVE_KEYS:
                    objective, maximize = resolve_metric_name(str(value)), key == "maximize"
                elif str(value).casefold() == "none":
                    constraints.pop(key, None)
                else:
                    constraints[key] = _parse_constraint(key, value)
        return Goal(tuple(constraints.values()), objective, maximize)

    def to_table(self) -> dict[str, str]:
        """Return the `[choose]` table that parses to this goal."""
        table = {
            constraint.key: f"{constraint.limit:.12g} {next(iter(METRICS[constraint.metric].units))}".strip()
            for constraint in self.constraints
        }
        return {**table, "maximize" if self.maximize else "minimize": self.objective}


def resolve_metric_name(name: str) -> str:
    """Return the key of the metric, or `area`, that `name` gives as a column or a short name."""
    name = resolve_name("metric", name, _METRIC_NAMES)
    return METRIC_ALIASES.get(name, name)


def _parse_constraint(key: str, value: object) -> Constraint:
    name = key[len("min_") :]
    metric = _DEADLINE_METRICS.get(key, METRIC_ALIASES.get(name, name))
    candidates = ["area_kge", "area_um2"] if name == AREA else [metric]
    scales = [METRICS[candidate].units for candidate in candidates]
    # A key such as max_area_kge has the unit in its name, so a plain number is unambiguous.
    limit, scale = parse_quantity(value, *scales, *([COUNT] if name in METRICS else []))
    return Constraint(key, candidates[scales.index(scale) if scale in scales else 0], limit)
