"""An and-inverter graph (AIG), with bit-parallel simulation and the AIGER format.

A literal is twice its node's number, plus one if it is inverted. Node 0 is the constant 0.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

FALSE, TRUE = 0, 1


class Aig:
    """A structurally hashed AIG, whose nodes are in topological order."""

    def __init__(self) -> None:
        #: By node: the two literals of an AND, or None for the constant and the inputs.
        self._fanins: list[tuple[int, int] | None] = [None]
        self._literals: dict[tuple[int, int], int] = {}

    def add_input(self) -> int:
        self._fanins.append(None)
        return 2 * len(self._fanins) - 2

    def build_and(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a in (TRUE, b):
            return b
        if a in (FALSE, b ^ 1):
            return FALSE
        if (literal := self._literals.get(fanins := (a, b))) is None:
            literal = self._literals[fanins] = 2 * len(self._fanins)
            self._fanins.append(fanins)
        return literal

    def build_or(self, a: int, b: int) -> int:
        return self.build_and(a ^ 1, b ^ 1) ^ 1

    def build_mux(self, select: int, low: int, high: int) -> int:
        if low == high:
            return low
        if TRUE in (low, high):
            return self.build_and(self.build_or(select, low), self.build_or(select ^ 1, high))
        return self.build_or(self.build_and(select, high), self.build_and(select ^ 1, low))

    def build_xor(self, a: int, b: int) -> int:
        return self.build_mux(a, b, b ^ 1)

    def build_function(self, truth_table: int, inputs: Sequence[int]) -> int:
        """Return the function whose value is bit i of `truth_table` when input k equals bit k of i."""
        row_count = 1 << len(inputs)
        if truth_table in (0, (1 << row_count) - 1):
            return truth_table & 1
        high, low = divmod(truth_table, 1 << row_count // 2)
        low_literal, high_literal = (self.build_function(half, inputs[:-1]) for half in (low, high))
        # A unate function reads its last input once, as the gate does, which leaves the solver more to merge.
        if low & high == low:
            return self.build_or(
                low_literal, self.build_and(inputs[-1], high_literal) if low != high else FALSE
            )
        if low & high == high:
            return self.build_or(high_literal, self.build_and(inputs[-1] ^ 1, low_literal))
        if low ^ high == (1 << row_count // 2) - 1:
            return self.build_xor(inputs[-1], low_literal)
        return self.build_mux(inputs[-1], low_literal, high_literal)

    def compute_depths(self) -> list[int]:
        """Return, by node, the most ANDs on a path from an input."""
        depths: list[int] = []
        for fanins in self._fanins:
            depths.append(1 + max(depths[fanins[0] >> 1], depths[fanins[1] >> 1]) if fanins else 0)
        return depths

    def find_fanin_cone(self, literals: Iterable[int]) -> list[int]:
        """Return the nodes that `literals` depend on, other than the constant, in topological order."""
        pending = [literal >> 1 for literal in literals]
        visited = {0}
        while pending:
            if (node := pending.pop()) not in visited:
                visited.add(node)
                if fanins := self._fanins[node]:
                    pending += (fanins[0] >> 1, fanins[1] >> 1)
        return sorted(visited)[1:]

    def find_fanout_cone(self, literals: Iterable[int]) -> set[int]:
        """Return the nodes of `literals` that are ANDs, and all nodes that depend on them."""
        cone = {literal >> 1 for literal in literals if self._fanins[literal >> 1]}
        for node, fanins in enumerate(self._fanins):
            if fanins and (fanins[0] >> 1 in cone or fanins[1] >> 1 in cone):
                cone.add(node)
        return cone

    def simulate_patterns(self, draw_input: Callable[[], int], pattern_count: int) -> list[int]:
        """Return each node's values, one bit for each pattern. `draw_input` returns those of one input."""
        masks, values = (0, (1 << pattern_count) - 1), [0]
        for fanins in self._fanins[1:]:
            if fanins:
                a, b = fanins
                values.append((values[a >> 1] ^ masks[a & 1]) & (values[b >> 1] ^ masks[b & 1]))
            else:
                values.append(draw_input())
        return values

    def import_aiger(self, text: str, inputs: Mapping[str, int]) -> dict[str, int]:
        """Add the combinational ASCII AIGER `text`, and return its outputs by symbol.

        `inputs` has the literal of each input symbol. The ANDs of `text` must be in topological order.
        """
        header, *lines = text.splitlines()
        input_count, latch_count, output_count, and_count = map(int, header.split()[2:6])
        assert not latch_count
        ands_start = input_count + output_count
        symbols: dict[str, str] = dict(line.partition(" ")[::2] for line in lines[ands_start + and_count :])
        literals = {0: FALSE} | {int(lines[i]) >> 1: inputs[symbols[f"i{i}"]] for i in range(input_count)}
        for line in lines[ands_start : ands_start + and_count]:
            output, a, b = map(int, line.split())
            literals[output >> 1] = self.build_and(literals[a >> 1] ^ a & 1, literals[b >> 1] ^ b & 1)
        outputs = map(int, lines[input_count:ands_start])
        return {symbols[f"o{i}"]: literals[output >> 1] ^ output & 1 for i, output in enumerate(outputs)}

    def export_aiger(self, outputs: Sequence[int]) -> bytes:
        """Return the fan-in cone of `outputs` as a binary AIGER file."""
        nodes = sorted(self.find_fanin_cone(outputs), key=lambda node: self._fanins[node] is not None)
        literals = {0: FALSE} | {node: 2 * index for index, node in enumerate(nodes, 1)}
        body, and_count = bytearray(), 0
        for node in nodes:
            if fanins := self._fanins[node]:
                and_count += 1
                low, high = sorted(literals[x >> 1] ^ x & 1 for x in fanins)
                for delta in (literals[node] - high, high - low):
                    while delta > 0x7F:
                        body.append(delta & 0x7F | 0x80)
                        delta >>= 7
                    body.append(delta)
        header = f"aig {len(nodes)} {len(nodes) - and_count} 0 {len(outputs)} {and_count}\n"
        return (header + "".join(f"{literals[x >> 1] ^ x & 1}\n" for x in outputs)).encode() + body
