"""A bit-level logic graph: ANDs and XORs for ABC to map, and library cells that are already instantiated.

A signal is a literal: twice its node's number, plus one if it is inverted. Each node has an estimated
arrival time, so that structures can be built around late signals.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import accumulate, pairwise, permutations
from math import log

from dse.flows.asic.liberty.functions import permute_inputs
from dse.flows.asic.liberty.library import CONSTANTS, CellLibrary
from dse.flows.word_netlist import Bit

FALSE, TRUE = 0, 1

#: Kinds of node besides cell numbers. SECOND_OUTPUT is the second output of the cell just before it.
AND, XOR, SECOND_OUTPUT = -1, -2, -3

#: Estimated delays, in `CellLibrary.tau`.
AND_DELAY, XOR_DELAY = 0.65, 1.6
#: The fanout from which a signal is expected to need buffers.
MIN_BUFFERED_FANOUT = 24


class NetLiterals(dict[Bit, int]):
    """The literal of each net of a word-level design. An undriven or undefined bit is `FALSE`."""

    def get_word(self, bits: Sequence[Bit]) -> list[int]:
        return [self.get(bit, FALSE) for bit in bits]

    def assign_word(self, bits: Sequence[Bit], literals: Sequence[int]) -> None:
        """Assign `literals`, zero-extended or truncated, to `bits`."""
        self.update(zip(bits, [*literals, *[FALSE] * len(bits)], strict=False))


class LogicGraph:
    """A structurally hashed graph for `library`. Its lists are indexed by node number."""

    def __init__(self, library: CellLibrary) -> None:
        self.library = library
        self.and_delay, self.xor_delay = AND_DELAY * library.tau, XOR_DELAY * library.tau
        #: The kinds of node whose complement costs no inverter.
        self.dual_polarity_kinds = {XOR} | {
            cell for cell, i in enumerate(library.interfaces) if i.is_clocked and i.outputs[1:]
        }
        #: The unit that new nodes belong to.
        self.unit = 0
        self.kind: list[int] = [CONSTANTS]
        self.fanins: list[tuple[int, ...]] = [()]
        self.delays: list[tuple[float, ...]] = [()]
        self.arrival: list[float] = [-1.0]
        self.node_unit: list[int] = [0]
        #: The RTL's names for the nodes where paths start and end.
        self.names: dict[int, str] = {}
        #: The names in the netlist of flip-flops and clock gates, by node.
        self.instance_names: dict[int, str] = {}
        #: The nodes that mapping may restructure. See `allow_restructuring`.
        self.restructurable_nodes: set[int] = set()
        self._structural_hash: dict[tuple[int, tuple[int, ...]], int] = {}
        self._and_delays, self._xor_delays = (self.and_delay,) * 2, (self.xor_delay,) * 2
        self._cell_matches: dict[tuple, tuple[int, Sequence[int]] | None] = {}
        self._cell_delays: dict[tuple[int, int, float], tuple[float, ...]] = {}

    @contextmanager
    def allow_restructuring(self) -> Iterator[None]:
        """Let mapping replace the nodes that are created in this context by any equivalent logic.

        Equivalent logic can propagate more unknowns in a four-state simulation, as ``a ^ s & (a ^ b)`` does
        from the unselected input of a multiplexer. So all other nodes are only covered with cells.
        """
        first_node = len(self.kind)
        yield
        self.restructurable_nodes.update(range(first_node, len(self.kind)))

    def get_arrival(self, literal: int) -> float:
        return self.arrival[literal >> 1]

    def get_latest_arrival(self, literals: Iterable[int]) -> float:
        return max((self.arrival[literal >> 1] for literal in literals), default=0.0)

    def add_node(
        self, kind: int, fanins: tuple[int, ...], delays: tuple[float, ...], start: float = 0.0
    ) -> int:
        """Add a node without structural hashing, arriving no earlier than `start`, and return its literal."""
        arrival = self.arrival
        for fanin, delay in zip(fanins, delays, strict=False):
            if (time := arrival[fanin >> 1] + delay) > start:
                start = time
        arrival.append(start)
        self.kind.append(kind)
        self.fanins.append(fanins)
        self.delays.append(delays)
        self.node_unit.append(self.unit)
        return 2 * len(arrival) - 2

    def _find_or_add_node(self, kind: int, fanins: tuple[int, ...], delays: tuple[float, ...]) -> int:
        if (literal := self._structural_hash.get((kind, fanins))) is None:
            literal = self._structural_hash[kind, fanins] = self.add_node(kind, fanins, delays)
        return literal

    def build_and(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a in (TRUE, b):
            return b
        return FALSE if a in (FALSE, b ^ 1) else self._find_or_add_node(AND, (a, b), self._and_delays)

    def build_or(self, a: int, b: int) -> int:
        return self.build_and(a ^ 1, b ^ 1) ^ 1

    def build_xor(self, a: int, b: int) -> int:
        inverted = (a ^ b) & 1
        a, b = sorted((a & ~1, b & ~1))
        return (
            a ^ b if a in (FALSE, b) else self._find_or_add_node(XOR, (a, b), self._xor_delays)
        ) ^ inverted

    def build_mux(self, select: int, low: int, high: int) -> int:
        if low == high:
            return low
        if low == high ^ 1:
            return self.build_xor(select, low)
        if TRUE in (low, high):
            return self.build_mux(select, low ^ 1, high ^ 1) ^ 1
        return self.build_or(self.build_and(select, high), self.build_and(select ^ 1, low))

    def build_and_tree(self, literals: Iterable[int]) -> int:
        return self._build_timing_driven_tree(
            self.build_and, dict.fromkeys(x for x in literals if x != TRUE), TRUE
        )

    def build_or_tree(self, literals: Iterable[int]) -> int:
        return self.build_and_tree(literal ^ 1 for literal in literals) ^ 1

    def build_xor_tree(self, literals: Iterable[int]) -> int:
        return self._build_timing_driven_tree(self.build_xor, literals, FALSE)

    def _build_timing_driven_tree(
        self, operator: Callable[[int, int], int], literals: Iterable[int], identity: int
    ) -> int:
        """Combine `literals` in a Huffman tree on arrival times, rounded to keep near ties in order."""
        queue = [(round(self.get_arrival(x) / self.and_delay), order, x) for order, x in enumerate(literals)]
        heapq.heapify(queue)
        for order in range(len(queue), 2 * len(queue) - 1):
            result = operator(heapq.heappop(queue)[2], heapq.heappop(queue)[2])
            heapq.heappush(queue, (round(self.get_arrival(result) / self.and_delay), order, result))
        return queue[0][2] if queue else identity

    def buffer_fanout(self, literal: int, fanout: int) -> int:
        """Return `literal` behind a buffer that models the tree for `fanout` sinks, if they need one."""
        buffer = self.library.buffers[0]
        if fanout < MIN_BUFFERED_FANOUT or literal <= TRUE or self.kind[literal >> 1] == buffer:
            return literal
        return self._find_or_add_node(buffer, (literal,), (self.library.tau * log(fanout, 5),))

    def add_cell(self, cell: int, inputs: tuple[int, ...], fanout: float = 2) -> int:
        """Instantiate `cell` and return its first output. A second output is the literal 2 higher."""
        count = len(self.kind)
        literal = self._find_or_add_node(cell, inputs, self.estimate_pin_delays(cell, 0, fanout))
        if len(self.kind) > count and len(self.library.interfaces[cell].outputs) > 1:
            self.add_node(SECOND_OUTPUT, inputs, self.estimate_pin_delays(cell, 1, fanout))
        return literal

    def estimate_pin_delays(self, cell: int, output: int, fanout: float = 2) -> tuple[float, ...]:
        if (key := (cell, output, fanout)) not in self._cell_delays:
            delays = self.library.estimate_delay(cell, fanout * self.library.pin_load)
            self._cell_delays[key] = tuple(delays[output].tolist())
        return self._cell_delays[key]

    def build_aoi(self, groups: tuple[int, ...], *inputs: int, fanout: float = 2) -> int:
        """Return the AND-OR-invert of `inputs` in `groups` of these sizes, as one cell if possible."""
        return self._build_complex_gate(_evaluate_aoi, groups, inputs, fanout)

    def build_oai(self, groups: tuple[int, ...], *inputs: int, fanout: float = 2) -> int:
        """Return the OR-AND-invert of `inputs` in `groups` of these sizes."""
        return self._build_complex_gate(_evaluate_oai, groups, inputs, fanout)

    def build_xnor(self, a: int, b: int, fanout: float = 2) -> int:
        return self._build_complex_gate(_evaluate_xnor, (2,), (a, b), fanout)

    def has_aoi(self, groups: tuple[int, ...]) -> bool:
        return self._match_cell(_evaluate_aoi, groups) is not None

    def _build_complex_gate(
        self, gate_function: _GateFunction, groups: tuple[int, ...], inputs: tuple[int, ...], fanout: float
    ) -> int:
        match = self._match_cell(gate_function, groups)
        if match is None or min(inputs) <= TRUE:
            return gate_function(self.build_and, self.build_xor, groups, inputs)
        return self.add_cell(match[0], tuple([inputs[k] for k in match[1]]), fanout)

    def _match_cell(
        self, gate_function: _GateFunction, groups: tuple[int, ...]
    ) -> tuple[int, Sequence[int]] | None:
        """Return the cell that implements `gate_function`, and the input that each of its pins takes."""
        if (gate_function, groups) not in self._cell_matches:
            count = sum(groups)
            rows = [[row >> k & 1 for k in range(count)] for row in range(1 << count)]
            table = sum(
                gate_function(int.__and__, int.__xor__, groups, bits) << row for row, bits in enumerate(rows)
            )
            matches = (
                (cell, [order.index(pin) for pin in range(count)])
                for order in permutations(range(count))
                if (cell := self.library.find_gate(count, permute_inputs(table, order))) is not None
            )
            self._cell_matches[gate_function, groups] = next(matches, None)
        return self._cell_matches[gate_function, groups]

    def compute_downstream_delays(self, endpoints: dict[int, float]) -> list[float]:
        """Return each node's longest delay to the end of the cycle, which is negative if it has no sink.

        `endpoints` gives the literals at which paths end, with the setup time of each.
        """
        downstream = [-1e9] * len(self.kind)
        for literal, setup in endpoints.items():
            downstream[literal >> 1] = max(downstream[literal >> 1], setup)
        for node in reversed(range(len(downstream))):
            if (node_delay := downstream[node]) >= 0:
                for fanin, delay in zip(self.fanins[node], self.delays[node], strict=False):
                    if node_delay + delay > downstream[fanin >> 1]:
                        downstream[fanin >> 1] = node_delay + delay
        return downstream


# A gate function is written once, and evaluated both on literals and on bits, where ``^ 1`` inverts alike.
type _BinaryOperator = Callable[[int, int], int]
type _GateFunction = Callable[[_BinaryOperator, _BinaryOperator, tuple[int, ...], Sequence[int]], int]


def _evaluate_aoi(
    and_: _BinaryOperator, xor: _BinaryOperator, groups: tuple[int, ...], inputs: Sequence[int]
) -> int:
    spans = pairwise(accumulate(groups, initial=0))
    return reduce(and_, (reduce(and_, inputs[start:end]) ^ 1 for start, end in spans))


def _evaluate_oai(
    and_: _BinaryOperator, xor: _BinaryOperator, groups: tuple[int, ...], inputs: Sequence[int]
) -> int:
    return _evaluate_aoi(and_, xor, groups, [x ^ 1 for x in inputs]) ^ 1


def _evaluate_xnor(
    and_: _BinaryOperator, xor: _BinaryOperator, groups: tuple[int, ...], inputs: Sequence[int]
) -> int:
    return xor(*inputs) ^ 1
