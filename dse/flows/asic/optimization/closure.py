"""Timing closure: sizing and buffering, toward the least area that meets a period and the limits."""

from collections.abc import Callable, Sequence
from math import inf

import numpy as np

from dse.flows.asic.arrays import Mask
from dse.flows.asic.liberty.library import CellLibrary
from dse.flows.asic.netlist import GateNetlist
from dse.flows.asic.optimization.buffering import BufferingPass, insert_buffer_trees
from dse.flows.asic.optimization.lagrangian import LagrangeMultipliers
from dse.flows.asic.optimization.sizing import choose_sizes
from dse.flows.asic.timing.limits import LimitUsage
from dse.flows.asic.timing.sta import StaticTimingAnalysis

#: The most that speed may cost: 1% of the period is worth this many percent of the area.
AREA_DELAY_TRADEOFF = 3.0
#: The iterations for a small netlist, and for one above `LARGE_GATE_COUNT`, which gains more from them.
ITERATIONS, LARGE_NETLIST_ITERATIONS, LARGE_GATE_COUNT = 24, 44, 20_000
#: The fraction of the period over which a delay's cost is linear, in the first and the last iteration.
TRUST_REGION = (0.06, 0.02)
#: The fraction of the iterations in which buffers move for cost. The rest let the sizes converge.
BUFFERING_FRACTION = 0.8
#: A netlist that meets its period is final when this many iterations save less than this fraction of area.
MAX_STALLED_ITERATIONS, MIN_IMPROVEMENT = 4, 5e-4
#: The iterations that only repair violated limits, after which the limits count as unreachable.
MAX_REPAIR_ITERATIONS = 30

type Logger = Callable[[str], object]


class CornerAnalysis:
    """The timing and the limits of `netlist` at each of `corners`."""

    def __init__(self, netlist: GateNetlist, corners: Sequence[CellLibrary]) -> None:
        analyses = sorted((StaticTimingAnalysis(netlist, c) for c in corners), key=lambda a: -a.path_period)
        #: The corner with the longest period.
        self.timing = analyses[0]
        self.usage = LimitUsage(analyses)
        self.netlist, self.area, self.period = netlist, netlist.area, self.timing.period

    def compute_score(self, target_period: float) -> tuple[bool, float]:
        """Return a key that sorts netlists that meet `target_period` by area, before the others."""
        is_missed = self.period > target_period
        return is_missed, self.area * self.period**AREA_DELAY_TRADEOFF if is_missed else self.area

    def format_summary(self) -> str:
        return (
            f"{len(self.netlist)} gates, area {self.area:.1f}, period {self.period:.4f} ns, "
            f"{self.usage.violation_count} nets over a limit"
        )


def close_timing(
    netlist: GateNetlist, corners: Sequence[CellLibrary], target_period: float, log: Logger
) -> CornerAnalysis:
    """Return the smallest netlist that meets `target_period`, or else the best by `AREA_DELAY_TRADEOFF`.

    It violates a limit at one of `corners` only if no netlist was found that does not.
    """
    insert_buffer_trees(netlist)
    library = netlist.library
    # No path needs to be faster than the clock that the flip-flops accept.
    clock_limit = max(library.min_period[library.sizes[cell]].min() for cell in np.unique(netlist.cell))
    target_period = max(target_period, float(clock_limit))
    iteration_count = LARGE_NETLIST_ITERATIONS if len(netlist) > LARGE_GATE_COUNT else ITERATIONS
    rng = np.random.default_rng(0)
    best, scores = netlist, [(True, inf)] * MAX_STALLED_ITERATIONS
    best_legal, best_legal_score = None, (True, inf)
    period_weight = 0.25  # the period's multiplier, as a fraction of its maximum
    for iteration in range(iteration_count + 1):
        analysis = CornerAnalysis(netlist, corners)
        log(f"iteration {iteration}: {analysis.format_summary()}")
        score, is_legal = analysis.compute_score(target_period), not analysis.usage.violation_count
        # In the early iterations, a netlist owes its score to the buffers that it still lacks.
        is_comparable = is_legal or iteration >= BUFFERING_FRACTION * iteration_count
        if is_comparable and score < scores[-1]:
            best = netlist.copy()
        if is_legal and score < best_legal_score:
            best_legal, best_legal_score = netlist.copy(), score
        scores.append(min(score, scores[-1]) if is_comparable else scores[-1])
        stalled_score = (False, analysis.area * (1 + MIN_IMPROVEMENT))
        has_converged = not score[0] and scores[-1 - MAX_STALLED_ITERATIONS] < stalled_score
        if iteration == iteration_count or has_converged or analysis.timing.path_period <= 0:
            break

        lateness = analysis.timing.path_period / (0.995 * target_period) - 1 if target_period else 1
        period_weight = float(np.clip(period_weight * np.exp(np.clip(20 * lateness, -2.5, 0.7)), 1e-4, 1))
        progress = iteration / iteration_count
        # Adjacent gates that changed together would each assume that the other stays as it is.
        is_resized = rng.random(len(netlist)) < 0.7 - 0.5 * progress
        is_rebuffered = (
            ~is_resized & (rng.random(len(netlist)) < 1 - progress) & (progress < BUFFERING_FRACTION)
        )
        trust_region = np.geomspace(*TRUST_REGION, iteration_count)[iteration]
        _apply_moves(analysis, target_period, period_weight, trust_region, is_resized, is_rebuffered)

    result = _repair_limits(best, corners, target_period, period_weight, log)
    if best_legal and (
        result.usage.violation_count or best_legal_score < result.compute_score(target_period)
    ):
        return CornerAnalysis(best_legal, corners)
    return result


def _repair_limits(
    netlist: GateNetlist,
    corners: Sequence[CellLibrary],
    target_period: float,
    period_weight: float,
    log: Logger,
) -> CornerAnalysis:
    """Resize and buffer only the overloaded nets of `netlist`, until none violates a limit."""
    analysis = CornerAnalysis(netlist, corners)
    for iteration in range(MAX_REPAIR_ITERATIONS):
        if not analysis.usage.violation_count or analysis.timing.path_period <= 0:
            break
        is_overloaded = analysis.usage.is_overloaded.reshape(-1, 2).any(axis=1)
        _apply_moves(
            analysis,
            target_period,
            period_weight,
            TRUST_REGION[1],
            is_overloaded,
            np.zeros_like(is_overloaded),
        )
        analysis = CornerAnalysis(netlist, corners)
        log(f"repair {iteration}: {analysis.format_summary()}")
    return analysis


def _apply_moves(
    analysis: CornerAnalysis,
    target_period: float,
    period_weight: float,
    trust_region: float,
    is_resized: Mask,
    is_rebuffered: Mask,
) -> None:
    """Resize and rebuffer the marked gates. An overloaded gate that keeps its size is rebuffered too."""
    netlist, timing, usage = analysis.netlist, analysis.timing, analysis.usage
    period_multiplier = period_weight * AREA_DELAY_TRADEOFF * analysis.area / timing.path_period
    multipliers = LagrangeMultipliers(timing, period_multiplier, trust_region)
    is_overloaded = usage.is_overloaded[::2] | usage.is_overloaded[1::2]
    # Upsizing a buffer or an inverter is cheaper than adding a buffer after it.
    is_repeater = timing.library.input_count[netlist.cell] == 1
    is_resized = is_resized | (is_overloaded & ~is_rebuffered) | (is_overloaded & is_repeater)
    sizing = choose_sizes(
        multipliers, usage, is_resized & ~netlist.is_boundary_buffer, max(target_period, timing.path_period)
    )
    is_rebuffered = is_rebuffered | is_overloaded
    is_rebuffered[sizing.gates[sizing.cells != netlist.cell[sizing.gates]]] = False
    if has_buffer_moves := is_rebuffered.any():
        buffering = BufferingPass(multipliers, usage, is_rebuffered)
        buffering.remove_buffers()
        buffering.insert_buffers()
    sizing.apply_to(netlist)
    if has_buffer_moves:
        netlist.sweep_and_levelize()
