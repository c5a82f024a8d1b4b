"""Sums of words and of products, as one bit heap that a tree of adders compresses."""

from bisect import bisect, insort
from collections import Counter
from collections.abc import Iterator, Sequence
from math import log, log2

from dse.flows.asic.synthesis.adders import (
    build_carry_propagate_adder,
    build_full_adder,
    build_prefix_carries,
    get_preferred_polarity,
)
from dse.flows.asic.synthesis.logic_graph import FALSE, TRUE, LogicGraph
from dse.flows.sum_extraction import BitVector, ProductTerm
from models.arithmetic.signed_digits import compute_naf_terms

#: Below this many bits in the shorter factor, AND-gate partial products are smaller than recoded ones.
MIN_RECODED_WIDTH = 5
#: Delays in `CellLibrary.tau`: of one level of full-adder cells, and its excess over a level of gates.
CELL_LEVEL_DELAY, CELL_LEVEL_PENALTY = 3.2, 1.1


class BitHeap:
    """A sum of weighted bits modulo 2^width."""

    def __init__(self, graph: LogicGraph, width: int) -> None:
        self.graph, self.width = graph, width
        self.constant = 0
        #: The total weight of each node. Repeated and complemented bits merge, so only that total costs area.
        self.weights: Counter[int] = Counter()

    def add_bit(self, bit: int, weight: int) -> None:
        if bit & 1:
            self.constant += weight
            weight = -weight
        if bit > TRUE:
            self.weights[bit & ~1] += weight

    def add_term(self, term: ProductTerm, prefers_area: bool) -> None:
        a, b = sorted(
            (term.a.trim_extension(), term.b.trim_extension()), key=_count_variable_bits, reverse=True
        )
        if _count_variable_bits(b) == 0:
            for bit, weight in a.iter_weights():
                self.add_bit(bit, weight * b.compute_bounds()[0] * term.scale)
        elif a == b or _count_variable_bits(b) < MIN_RECODED_WIDTH:
            # In a square, the two products of each pair of bits are one node, of twice the weight.
            rows = [
                (self.graph.buffer_fanout(y, len(a.bits)), weight * term.scale)
                for y, weight in b.iter_weights()
            ]
            for x, weight in a.iter_weights():
                x = self.graph.buffer_fanout(x, len(b.bits))
                for y, row_weight in rows:
                    self.add_bit(self.graph.build_and(x, y), weight * row_weight)
        elif prefers_area and not b.is_signed and self.graph.has_aoi((2, 2, 2)):
            self._add_three_way_rows(a, b, term.scale)
        else:
            self._add_booth_rows(a, b, term.scale)

    def _buffer_multiplicand(self, a: BitVector, rows: int) -> tuple[list[int], list[int]]:
        """Return bits -1 to n of `a`, where n is the sign bit of 2a, and their complements."""
        bits = [a.get_bit(j) for j in range(-1, len(a.bits) + 2 - a.is_signed)]
        return [self.graph.buffer_fanout(x, 2 * rows) for x in bits], [
            self.graph.buffer_fanout(x ^ 1, 2 * rows) for x in bits
        ]

    def _add_row(self, row: Sequence[int], negative: int, scale: int) -> None:
        for bit, weight in BitVector(tuple(row), is_signed=True).iter_weights():
            self.add_bit(bit, weight * scale)
        self.add_bit(negative, scale)

    def _add_booth_rows(self, a: BitVector, b: BitVector, scale: int) -> None:
        """Add a × b × `scale` as radix-4 Booth rows, with digits from -2 to 2."""
        graph, rows = self.graph, (len(b.bits) + 2 - b.is_signed) // 2
        true_bits, inverted_bits = self._buffer_multiplicand(a, rows)
        for i in range(rows):
            low, middle, high = (b.get_bit(2 * i + k) for k in (-1, 0, 1))
            one = graph.build_xor(low, middle)
            two = graph.build_mux(high, graph.build_and(low, middle), graph.build_and(low ^ 1, middle ^ 1))
            minus, plus, not_one, not_two = (
                graph.buffer_fanout(x, len(true_bits)) for x in (high, high ^ 1, one ^ 1, two ^ 1)
            )
            if high == FALSE:
                flipped = inverted_bits
            else:
                flipped = [
                    graph.build_aoi((2, 2), x, plus, y, minus)
                    for x, y in zip(true_bits, inverted_bits, strict=True)
                ]
            row = [
                graph.build_oai((2, 2), x, not_one, y, not_two)
                for x, y in zip(flipped[1:], flipped, strict=False)
            ]
            self._add_row(row, graph.build_and(high, graph.build_and(low, middle) ^ 1), scale << 2 * i)

    def _add_three_way_rows(self, a: BitVector, b: BitVector, scale: int) -> None:
        """Add radix-4 rows with digits from -1 to 2: one gate per bit, but recoding propagates a carry."""
        graph, rows = self.graph, len(b.bits) // 2 + 1
        true_bits, inverted_bits = self._buffer_multiplicand(a, rows)
        lows, highs = ([b.get_bit(2 * i + k) for i in range(rows)] for k in (0, 1))
        threes = [graph.build_and(low, high) for low, high in zip(lows, highs, strict=True)]
        for i, carry in enumerate([FALSE, *build_prefix_carries(graph, threes, highs, 0)[:-1]]):
            odd = graph.build_xor(lows[i], carry)
            even = graph.build_and(odd ^ 1, graph.build_xor(highs[i], lows[i]))
            selects = graph.build_and(odd, highs[i] ^ 1), even, graph.build_and(odd, highs[i])
            one, two, minus = (graph.buffer_fanout(select, len(true_bits)) for select in selects)
            columns = zip(true_bits[1:], true_bits, inverted_bits[1:], strict=False)
            row = [graph.build_aoi((2, 2, 2), x, one, half, two, y, minus) ^ 1 for x, half, y in columns]
            self._add_row(row, selects[2], scale << 2 * i)

    def build_columns(self) -> list[list[int]]:
        """Return the literals of each bit position, with negative weights removed by -x = ~x - 1."""
        columns: list[list[int]] = [[] for _ in range(self.width)]
        constant = self.constant
        for bit, weight in self.weights.items():
            for bit_position, negative in _iter_signed_digits(weight, self.width):
                columns[bit_position].append(bit ^ negative)
                constant -= negative << bit_position
        for bit_position, column in enumerate(columns):
            if constant >> bit_position & 1:
                column.append(TRUE)
        return columns


def build_sum(
    graph: LogicGraph, terms: Sequence[ProductTerm], width: int, required_time: float, slack: float
) -> list[int]:
    """Return the sum of `terms` modulo 2^width. `slack` is that of the fastest circuit for it."""
    tau = graph.library.tau
    # Slack is spent first where it saves the most area.
    slack -= 2 * tau  # a sparser final adder
    rows = max(min(_count_variable_bits(term.a), _count_variable_bits(term.b)) for term in terms) / 2
    recoding = (log2(rows) + 1) * 2 * graph.and_delay if 2 * rows >= MIN_RECODED_WIDTH else 0
    heap = BitHeap(graph, width)
    for term in terms:
        heap.add_term(term, prefers_area=slack >= recoding)
    slack -= recoding if slack >= recoding else 0
    columns = heap.build_columns()
    cell_levels = slack / (CELL_LEVEL_PENALTY * tau)
    if cell_levels < log(max(2, *map(len, columns)) / 2, 1.5):
        times = sorted(graph.get_arrival(bit) for column in columns for bit in column)
        last_cell_time = (
            times[len(times) // 2] + (cell_levels - 0.5) * CELL_LEVEL_DELAY * tau if cell_levels > 1 else -1
        )
    else:
        last_cell_time = required_time
    return build_carry_propagate_adder(
        graph, _compress_columns(graph, columns, last_cell_time), required_time
    )


def _compress_columns(graph: LogicGraph, columns: list[list[int]], last_cell_time: float) -> list[list[int]]:
    """Add the earliest bits of each column until two are left (Oklobdzija, Villeger and Liu, 1996)."""
    result: list[list[int]] = []
    carries: list[int] = []
    max_height = 3  # the final adder has a carry input
    for column in columns:
        queue = sorted((graph.get_arrival(bit), bit) for bit in column + carries)
        carries = []
        if len(queue) > max_height and (len(queue) - max_height) % 2:
            queue.insert(0, (-2.0, FALSE))  # makes the first adder a half adder
        while len(queue) > max_height:
            bits = _pop_adder_inputs(graph, queue, last_cell_time)
            total, carry = build_full_adder(
                graph, bits, prefers_area=graph.get_latest_arrival(bits) < last_cell_time
            )
            insort(queue, (graph.get_arrival(total), total))
            carries.append(carry)
        result.append([bit for _, bit in sorted(queue)])
        max_height = 2
    return result


def _pop_adder_inputs(graph: LogicGraph, queue: list[tuple[float, int]], last_cell_time: float) -> list[int]:
    """Pop the earliest bit of `queue` and two more, preferring equal polarities, which save area."""
    start, first = queue.pop(0)
    polarity = get_preferred_polarity(graph, first)

    def pop_matching_bit(tolerance: float) -> tuple[float, int]:
        candidates = range(min(bisect(queue, (queue[0][0] + tolerance,)), 6))
        return queue.pop(
            next((k for k in candidates if get_preferred_polarity(graph, queue[k][1]) in (polarity, None)), 0)
        )

    if start < last_cell_time:
        return [first, pop_matching_bit(2 * graph.xor_delay)[1], pop_matching_bit(2 * graph.xor_delay)[1]]
    time, second = pop_matching_bit(graph.and_delay / 2)
    # The third input passes one XOR fewer, so it is the latest bit that does not delay the adder.
    _, third = queue.pop(max(bisect(queue, (time + graph.xor_delay,)) - 1, 0))
    return [first, second, third]


def _count_variable_bits(word: BitVector) -> int:
    return len({bit for bit in word.bits if bit > TRUE})


def _iter_signed_digits(weight: int, width: int) -> Iterator[tuple[int, bool]]:
    """Yield the position, below `width`, of each NAF digit of `weight`, and whether it is negative."""
    terms = compute_naf_terms(weight)
    if len(terms) > 1 and terms[-2:] == [(-1, low := terms[-1][1] - 2), (1, low + 2)]:
        # A leading 3 is 2 + 1 rather than 4 - 1, because a negative digit needs a correction constant.
        terms[-2:] = [(1, low), (1, low + 1)]
    return ((shift, sign < 0) for sign, shift in terms if shift < width)
