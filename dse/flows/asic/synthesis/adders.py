"""Full adders, and carry-propagate adders that are as small as their required time allows."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from math import inf, log2

from dse.flows.asic.liberty.functions import MAJORITY3, SUM3
from dse.flows.asic.synthesis.logic_graph import AND, FALSE, TRUE, LogicGraph

#: The delay of a level of a prefix network, in `CellLibrary.tau`.
PREFIX_LEVEL_DELAY = 1.3
#: The delay of a rippled bit, of gates and of full-adder cells, in such levels.
GATE_RIPPLE_LEVELS, CELL_RIPPLE_LEVELS = 1.3, 2.4


def get_preferred_polarity(graph: LogicGraph, literal: int) -> int | None:
    """Return 1 if the complement of `literal` is the cheaper polarity, 0 if it is not, or None on a tie."""
    kind = graph.kind[literal >> 1]
    return None if kind in graph.dual_polarity_kinds else (literal & 1) ^ (kind == AND)


def build_full_adder(graph: LogicGraph, bits: Sequence[int], prefers_area: bool) -> tuple[int, int]:
    """Return the sum and carry of three `bits`, with the latest on the fastest input.

    A library's full-adder cell is slightly smaller than gates and much slower; `prefers_area` selects it.
    An adder is self-dual: given inverted inputs it gives inverted outputs. Each combination of input
    polarities has its own circuit here, so that a tree of adders needs no inverters.
    """
    a, b, c = sorted(bits, key=graph.get_arrival)
    if a <= TRUE:
        return graph.build_xor(b, c) ^ a, graph.build_or(b, c) if a else graph.build_and(b, c)
    for x, y, other in ((a, b, c), (a, c, b), (b, c, a)):
        if x >> 1 == y >> 1:
            return (other, x) if x == y else (other ^ 1, other)

    preferred_polarities = [get_preferred_polarity(graph, x) for x in (a, b, c)]
    common = next((polarity for polarity in preferred_polarities if polarity is not None), 0)
    flip_a, flip_b, flip_c = (common if polarity is None else polarity for polarity in preferred_polarities)
    u, v, w = a ^ flip_a, b ^ flip_b, c ^ flip_c
    if flip_a != flip_b:
        nand = graph.build_aoi((2,), u, v)
        is_equal = graph.build_oai((2, 1), u, v, nand, fanout=2.3)
        carry = graph.build_aoi((2, 2), u if flip_a == flip_c else v, nand, is_equal, w) ^ flip_c ^ 1
    elif flip_a != flip_c:
        nand = graph.build_aoi((2,), u, v)
        is_equal = graph.build_oai((2, 1), u, v, nand, fanout=2.3)
        carry = graph.build_oai((2, 1), is_equal, w, nand) ^ flip_a
    elif prefers_area and (cell := graph.library.full_adder):
        total = graph.add_cell(cell, (u, v, w))
        sum_function, carry_function = graph.library.interfaces[cell].functions
        return total ^ flip_a ^ (sum_function != SUM3), (total + 2) ^ flip_a ^ (carry_function != MAJORITY3)
    else:
        is_equal = graph.build_xnor(u, v, fanout=2.3)
        carry = graph.build_oai((2, 2), u, v, is_equal, w) ^ flip_a ^ 1
    return graph.build_xnor(is_equal, w) ^ flip_a ^ flip_b ^ flip_c, carry


def build_carry_propagate_adder(
    graph: LogicGraph, columns: Sequence[Sequence[int]], required_time: float
) -> list[int]:
    """Return the sum of `columns` of at most two bits each; the lowest may have three."""
    level_delay = PREFIX_LEVEL_DELAY * graph.library.tau
    pairs = [(*column, FALSE, FALSE)[:2] for column in columns]
    carry = columns[0][2] if len(columns[0]) > 2 else FALSE
    # A ripple is smallest. It runs for as long as the prefix network above it need not wait for its carry.
    latest = list(accumulate((graph.get_latest_arrival(pair) for pair in reversed(pairs)), max))[::-1]
    result: list[int] = []
    for pair, remaining_arrival in zip(pairs, latest, strict=True):
        remaining_count = len(pairs) - len(result)
        ready = max(graph.get_arrival(carry), graph.get_latest_arrival(pair) + graph.xor_delay) + level_delay
        slack = required_time - graph.xor_delay - max(ready, remaining_arrival + graph.xor_delay)
        meets_timing = (
            ready <= remaining_arrival - level_delay
            or slack >= min(GATE_RIPPLE_LEVELS * remaining_count, 2 * log2(remaining_count)) * level_delay
        )
        if not meets_timing and [carry, *pair].count(FALSE) < 2:
            break
        total, carry = build_full_adder(
            graph, [carry, *pair], prefers_area=slack > CELL_RIPPLE_LEVELS * level_delay * remaining_count
        )
        result.append(total)

    pairs = pairs[len(result) :]
    if not pairs:
        return result
    # The OR of a column propagates a carry as well as its XOR does, and sooner, but is one more gate.
    is_critical = (
        required_time < latest[len(result)] + 2 * graph.xor_delay + (log2(len(pairs)) + 2) * level_delay
    )
    generate, propagate, half_sum = zip(
        *(_build_half_adder(graph, a, b, is_critical) for a, b in pairs), strict=True
    )
    carry_inputs = build_prefix_carries(
        graph, [carry, *generate[:-1]], [FALSE, *propagate[:-1]], required_time - graph.xor_delay
    )
    return result + [graph.build_xor(x, c) for x, c in zip(half_sum, carry_inputs, strict=True)]


def _build_half_adder(graph: LogicGraph, a: int, b: int, is_critical: bool) -> tuple[int, int, int]:
    """Return whether a column generates a carry, whether it propagates one, and its XOR."""
    if min(a, b) <= TRUE:
        return graph.build_and(a, b), graph.build_or(a, b), graph.build_xor(a, b)
    flip = get_preferred_polarity(graph, max(a, b, key=graph.get_arrival)) or 0
    u, v = a ^ flip, b ^ flip
    both, either = graph.build_aoi((2,), u, v) ^ 1, graph.build_oai((2,), u, v) ^ 1
    generate, propagate = (either ^ 1, both ^ 1) if flip else (both, either)
    half_sum = (
        graph.build_aoi((2, 1), u, v, generate) if flip else graph.build_oai((2, 1), u, v, generate ^ 1) ^ 1
    )
    return generate, propagate if is_critical else half_sum, half_sum


def _combine_spans(graph: LogicGraph, high: tuple[int, int], low: tuple[int, int]) -> tuple[int, int]:
    """Return the generate and propagate of two adjacent spans, from gates that suit the later's polarity."""
    (g, p), (low_g, low_p) = high, low
    if min(g, p, low_g) <= TRUE:
        return graph.build_or(g, graph.build_and(p, low_g)), graph.build_and(p, low_p)
    if get_preferred_polarity(graph, max(g, low_g, key=graph.get_arrival)):
        return graph.build_oai((2, 1), p ^ 1, low_g ^ 1, g ^ 1), graph.build_oai((2,), p ^ 1, low_p ^ 1)
    return graph.build_aoi((2, 1), p, low_g, g) ^ 1, graph.build_aoi((2,), p, low_p) ^ 1


def build_prefix_carries(
    graph: LogicGraph, generate: Sequence[int], propagate: Sequence[int], required_time: float
) -> list[int]:
    """Return the carry out of each position, from a parallel-prefix network.

    The positions are the leaves of one tree, which is shallow where they are late. A carry joins a span that
    ends at its position to the carry into that span. Short spans share the most, as in Brent and Kung's
    adder; a span is lengthened, toward Sklansky's, only while `required_time` demands it.
    """
    count, level_delay = len(generate), PREFIX_LEVEL_DELAY * graph.library.tau
    times = [graph.get_latest_arrival(pair) for pair in zip(generate, propagate, strict=True)]
    last = max(times)
    weight = list(accumulate((2 ** max((time - last) / level_delay, -30) for time in times), initial=0.0))
    #: For each position, the starts of ever longer spans that end there, and when each could be ready.
    spans = [[(i, times[i])] for i in range(count)]

    def split_span(low: int, high: int) -> None:
        if high - low > 1:
            half = (weight[low] + weight[high]) / 2
            middle = bisect_left(weight, half, low + 1, high - 1)
            middle -= middle > low + 1 and half - weight[middle - 1] < weight[middle] - half
            split_span(low, middle)
            split_span(middle, high)
            for i in range(middle, high):
                spans[i].append((low, max(spans[i][-1][1], spans[middle - 1][-1][1]) + level_delay))

    split_span(0, count)
    built_spans = {(i, i): pair for i, pair in enumerate(zip(generate, propagate, strict=True))}

    def build_span(start: int, end: int) -> tuple[int, int]:
        if (start, end) not in built_spans:
            middle = min(first for first, _ in spans[end] if first > start)
            built_spans[start, end] = _combine_spans(
                graph, build_span(middle, end), build_span(start, middle - 1)
            )
        return built_spans[start, end]

    carry_required_times = [max(required_time, *(choices[-1][1] for choices in spans)) + 1e-9] * count
    starts = [0] * count
    for i in reversed(range(1, count)):
        feasible = [
            s
            for s, ready in spans[i]
            if s and max(ready, spans[s - 1][-1][1]) + level_delay <= carry_required_times[i]
        ]
        starts[i] = min((s for s in feasible if (s, i) in built_spans), default=feasible[0])
        build_span(starts[i], i)
        carry_required_times[starts[i] - 1] = min(
            carry_required_times[starts[i] - 1], carry_required_times[i] - level_delay + 1e-9
        )
    result = [generate[0]]
    for i in range(1, count):
        result.append(_combine_spans(graph, built_spans[starts[i], i], (result[starts[i] - 1], FALSE))[0])
    return result


def build_less_than(graph: LogicGraph, a: Sequence[int], b: Sequence[int]) -> int:
    """Return whether unsigned a < b, which is the carry out of ~a + b."""
    generate = [graph.build_and(x ^ 1, y) for x, y in zip(a, b, strict=True)]
    propagate = [graph.build_or(x ^ 1, y) for x, y in zip(a, b, strict=True)]
    return build_prefix_carries(graph, generate, propagate, -inf)[-1]
