"""Lowers word-level cells to bits, each with the smallest circuit that its delay budget allows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

from dse.errors import ToolError
from dse.flows.asic.frontend import TOP_UNIT, ElaboratedDesign
from dse.flows.asic.liberty.library import INPUT, OUTPUT, CellLibrary
from dse.flows.asic.sums import SumTermCollector, find_full_adders
from dse.flows.asic.synthesis import storage
from dse.flows.asic.synthesis.adders import build_full_adder, build_less_than
from dse.flows.asic.synthesis.bit_heap import build_sum
from dse.flows.asic.synthesis.logic_graph import FALSE, TRUE, LogicGraph, NetLiterals
from dse.flows.asic.synthesis.macro_pins import MacroLowering
from dse.flows.asic.synthesis.sequential import SequentialLowering
from dse.flows.sum_extraction import ARITHMETIC_KINDS, BitVector, ProductTerm
from dse.flows.word_netlist import Bit, WordCell

#: Written-out full adders become cells on paths that may be this much slower than they could be.
MIN_STRETCH_FOR_ADDER_CELLS = 1.5


@dataclass(frozen=True)
class DelayBudget:
    """A cell's least delay, its required time, and the factor by which its worst path may be stretched."""

    min_delay: float = inf
    required_time: float = 0.0
    stretch: float = 1.0


class Lowering:
    """A design as a `LogicGraph`. Without `budgets`, every operation gets its fastest circuit."""

    def __init__(
        self,
        design: ElaboratedDesign,
        library: CellLibrary,
        budgets: Mapping[WordCell, DelayBudget] | None = None,
    ) -> None:
        self.design, self.graph = design, LogicGraph(library)
        cells = design.combinational_cells + design.registers + design.memories + design.macros
        self.units = sorted({TOP_UNIT} | {cell.unit for cell in cells})
        self._budgets = budgets or {}
        self._literals = NetLiterals({"1": TRUE})
        self._sums, self._adders = SumTermCollector(design), find_full_adders(design)
        self._built_adders: dict[tuple[Bit, ...], tuple[int, int]] = {}
        self._chained = _find_chained_bits(design)
        self._or_operands: dict[Bit, list[int]] = {}
        #: The latest arrival at the inputs of each operation.
        self._input_arrivals: dict[WordCell, float] = {}

        graph = self.graph
        graph.unit = self.units.index(TOP_UNIT)
        self.ports = {
            name: [graph.add_node(INPUT, (), (), start=design.port_delays.get(name, 0.0)) for _ in bits]
            for name, bits in design.inputs.items()
        }
        for name, bits in design.inputs.items():
            self._literals.assign_word(bits, self.ports[name])
        self._sequential = SequentialLowering(design, graph, self._literals, self.units)
        macros = MacroLowering(design.macros, graph, self._literals, self.units)
        for operation in design.combinational_cells:
            graph.unit = self.units.index(operation.unit)
            self._lower_cell(operation)
        self.flops = self._sequential.connect_storage()
        clock = self.ports.get("clk", [FALSE])[0]
        self.endpoints = storage.connect_flip_flops(graph, self.flops, clock)
        macros.connect_pins(clock, self.endpoints)
        for name, bits in design.outputs.items():
            literals = self._literals.get_word(bits)
            self.ports[name] = [graph.add_node(OUTPUT, (literal,), ()) for literal in literals]
            delay = design.port_delays.get(name, 0.0)
            self.endpoints |= {x: max(delay, self.endpoints.get(x, 0.0)) for x in literals}
        #: The estimate of the shortest clock period.
        self.period = max(
            (graph.get_arrival(literal) + setup for literal, setup in self.endpoints.items()), default=0.0
        )

    def compute_budgets(self, period: float) -> dict[WordCell, DelayBudget]:
        """Share each path's slack at `period` among its operations, in proportion to their present delays."""
        downstream_delays, time = self.graph.compute_downstream_delays(self.endpoints), self.graph.get_arrival
        budgets = {}
        for operation, start in self._input_arrivals.items():
            results = [
                x
                for x in self._literals.get_word(operation.outputs)
                if x > TRUE and downstream_delays[x >> 1] >= 0
            ]
            if results and (path := max(time(x) + downstream_delays[x >> 1] for x in results)):
                arrival, stretch = self.graph.get_latest_arrival(results), max(period / path, 1)
                budgets[operation] = DelayBudget(arrival - start, arrival * stretch, stretch)
        return budgets

    def _extend_operand(self, operation: WordCell, port: str, width: int) -> list[int]:
        """Return the operand on `port`, extended to `width`. A replicated bit, as in a mask, is buffered."""
        word = BitVector(tuple(self._literals.get_word(operation.inputs[port])), operation.is_signed)
        literals = [word.get_bit(i) for i in range(width)]
        fanouts = Counter(literals)
        return [self.graph.buffer_fanout(literal, fanouts[literal]) for literal in literals]

    def _lower_cell(self, operation: WordCell) -> None:
        kind = operation.kind
        if kind in ARITHMETIC_KINDS:
            terms = self._sums.collect_terms(operation, self._literals.get_word, self._build_sum)
            if operation not in self._sums.deferred_cells:
                self._build_sum(operation, terms)
        elif kind in ("and", "or", "xor", "xnor"):
            self._lower_bitwise(operation)
        elif kind in ("mux", "pmux"):
            self._literals.assign_word(operation.outputs, self._lower_multiplexer(operation))
        elif kind in ("shl", "sshl", "shr", "sshr", "shift", "shiftx"):
            self._literals.assign_word(operation.outputs, self._lower_shift(operation))
        elif kind in ("not", "pos"):
            word = self._extend_operand(operation, "A", len(operation.outputs))
            self._literals.assign_word(operation.outputs, [x ^ (kind == "not") for x in word])
        elif kind == "read":
            self._literals.assign_word(operation.outputs, self._sequential.lower_read_port(operation))
        else:
            self._literals.assign_word(operation.outputs, [self._lower_predicate(operation)])

    def _build_sum(self, operation: WordCell, terms: list[ProductTerm]) -> None:
        budget = self._budgets.get(operation, DelayBudget())
        start = self._input_arrivals[operation] = self.graph.get_latest_arrival(
            x for term in terms for x in term.a.bits + term.b.bits
        )
        slack = budget.required_time - start - budget.min_delay
        bits = operation.outputs
        self._literals.assign_word(
            bits, build_sum(self.graph, terms, len(bits), budget.required_time, slack) if terms else []
        )

    def _lower_bitwise(self, operation: WordCell) -> None:
        graph, kind, width = self.graph, operation.kind, len(operation.outputs)
        prefers_area = self._budgets.get(operation, DelayBudget()).stretch >= MIN_STRETCH_FOR_ADDER_CELLS
        words = [self._extend_operand(operation, port, width) for port in "AB"]
        wires = [(operation.inputs[port] + ["0"] * width) for port in "AB"]
        for bit, a, b, wire_a, wire_b in zip(operation.outputs, *words, *wires, strict=False):
            if bit in self._adders:
                inputs, output = self._adders[bit]
                if inputs not in self._built_adders:
                    self._built_adders[inputs] = build_full_adder(
                        graph, self._literals.get_word(inputs), prefers_area
                    )
                self._literals[bit] = self._built_adders[inputs][output]
                self._input_arrivals[operation] = 0.0
            elif kind == "or":
                # A chain of ORs, as in a one-hot multiplexer, becomes one tree.
                operands = self._or_operands.pop(wire_a, [a]) + self._or_operands.pop(wire_b, [b])
                if bit in self._chained:
                    self._or_operands[bit] = operands
                    self._literals[bit] = graph.build_or(a, b)
                else:
                    self._literals[bit] = graph.build_or_tree(operands)
            else:
                self._literals[bit] = (
                    graph.build_and(a, b) if kind == "and" else graph.build_xor(a, b) ^ (kind == "xnor")
                )

    def _lower_multiplexer(self, operation: WordCell) -> list[int]:
        graph, width = self.graph, len(operation.outputs)
        default, cases = operation.inputs["A"], operation.inputs["B"]
        selects = self._literals.get_word(operation.inputs["S"])
        words = [default, *(cases[k * width : (k + 1) * width] for k in range(len(selects)))]
        lines = [graph.buffer_fanout(line, width) for line in [graph.build_or_tree(selects) ^ 1, *selects]]
        result = []
        for column in zip(*words, strict=True):
            options = [
                (line, self._literals.get(bit, FALSE))
                for line, bit in zip(lines, column, strict=True)
                if bit != "x"
            ]
            if len({value for _, value in options}) == 1:
                result.append(options[0][1])
            elif len(lines) == len(options) == 2 and TRUE in (options[0][1], options[1][1]):
                result.append(graph.build_mux(lines[1], options[0][1], options[1][1]))
            else:
                result.append(graph.build_or_tree(graph.build_and(line, value) for line, value in options))
        return result

    def _lower_shift(self, operation: WordCell) -> list[int]:
        kind, amount = operation.kind, self._literals.get_word(operation.inputs["B"])
        signed = bool(operation.get_integer_parameter("A_SIGNED")) and kind != "shiftx"
        word = BitVector(tuple(self._literals.get_word(operation.inputs["A"])), signed)
        bits = [word.get_bit(i) for i in range(max(len(word.bits), len(operation.outputs)))]
        fill = bits[-1] if signed and kind == "sshr" else FALSE
        steps = [-(1 << k) if kind.endswith("shl") else 1 << k for k in range(len(amount))]
        if kind.startswith("shift") and operation.get_integer_parameter("B_SIGNED") and amount[-1] != FALSE:
            # Shifting left first, into a longer word, loses no bits that a later step brings back.
            steps[-1] *= -1
            bits += [FALSE] * len(operation.outputs)
            if -steps[-1] > len(bits):
                raise ToolError(f"the Liberty flow does not take the wide signed shift in {operation.unit}")
            bits += [FALSE] * -steps[-1]
        for select, step in reversed(list(zip(amount, steps, strict=True))):
            select = self.graph.buffer_fanout(select, len(bits))
            shifted = [
                FALSE if i < 0 else bits[i] if i < len(bits) else fill for i in range(step, step + len(bits))
            ]
            bits = [
                self.graph.build_mux(select, unshifted_bit, shifted_bit)
                for unshifted_bit, shifted_bit in zip(bits, shifted, strict=True)
            ]
        return bits

    def _lower_predicate(self, operation: WordCell) -> int:
        graph, kind = self.graph, operation.kind
        if kind in ("eq", "ne", "lt", "le", "gt", "ge"):
            width = max(map(len, operation.inputs.values()))
            a, b = (self._extend_operand(operation, port, width) for port in "AB")
            if kind in ("eq", "ne"):
                return graph.build_or_tree(map(graph.build_xor, a, b, strict=True)) ^ (kind == "eq")
            a[-1], b[-1] = a[-1] ^ operation.is_signed, b[-1] ^ operation.is_signed
            return (
                build_less_than(graph, a, b) if kind in ("lt", "ge") else build_less_than(graph, b, a)
            ) ^ kind.endswith("e")
        words = [self._literals.get_word(bits) for bits in operation.inputs.values()]
        match kind:
            case "reduce_and":
                return graph.build_and_tree(words[0])
            case "reduce_or" | "reduce_bool" | "logic_not" | "logic_or":
                return graph.build_or_tree(map(graph.build_or_tree, words)) ^ (kind == "logic_not")
            case "logic_and":
                return graph.build_and_tree(map(graph.build_or_tree, words))
            case "reduce_xor" | "reduce_xnor":
                return graph.build_xor_tree(words[0]) ^ (kind == "reduce_xnor")
        raise ToolError(f"the Liberty flow has no circuit for the `{kind}` in {operation.unit}")


def _find_chained_bits(design: ElaboratedDesign) -> set[Bit]:
    """Return the bits whose only sink is an OR."""
    operands = (
        bit
        for op in design.combinational_cells
        if op.kind == "or"
        for bits in op.inputs.values()
        for bit in bits
    )
    return {bit for bit in operands if design.fanouts[bit] == 1}
