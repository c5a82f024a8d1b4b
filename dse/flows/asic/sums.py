"""The terms of each multi-operand sum in a design, and its full adders that are written as gates."""

from collections.abc import Callable, Sequence

from dse.flows.asic.frontend import ElaboratedDesign
from dse.flows.sum_extraction import OPERAND_SIGNS, InnerSumFinder, ProductTerm, BitVector
from dse.flows.word_netlist import Bit, WordCell


class SumTermCollector:
    """Collects the terms of the arithmetic cells of `design`, which must be visited in topological order."""

    def __init__(self, design: ElaboratedDesign) -> None:
        finder = InnerSumFinder(design.combinational_cells, design.fanouts)
        self._inner_sums = {
            (cell, port): list(finder.find_inner_sums(cell.inputs[port]))
            for cell in design.combinational_cells
            for port in OPERAND_SIGNS.get(cell.kind, ())
        }
        #: The cells that are not built until the sum that reads them is visited.
        self.deferred_cells = {inner.cell for inner_sums in self._inner_sums.values() for inner in inner_sums}
        self._deferred_terms: dict[WordCell, list[ProductTerm]] = {}

    def collect_terms(
        self,
        cell: WordCell,
        get_literals: Callable[[Sequence[Bit]], list[int]],
        build_sum: Callable[[WordCell, list[ProductTerm]], None],
    ) -> list[ProductTerm]:
        """Return terms whose sum is the result of `cell`, modulo 2^width.

        A deferred inner sum that may overflow cannot be merged, and is passed to `build_sum` instead.
        """

        def read_operand(bits: Sequence[Bit]) -> BitVector:
            return BitVector(tuple(get_literals(bits)), cell.is_signed)

        terms = []
        if cell.kind == "mul":
            terms.append(ProductTerm(read_operand(cell.inputs["A"]), read_operand(cell.inputs["B"])))
        for port, sign in OPERAND_SIGNS.get(cell.kind, {}).items():
            unmerged_bits = list(cell.inputs[port])
            for inner in self._inner_sums[cell, port]:
                inner_terms = self._deferred_terms.pop(inner.cell)
                if inner.can_merge(inner_terms, cell.is_signed, len(cell.outputs)):
                    terms += [term.scale_by(sign << inner.start) for term in inner_terms]
                    inner.clear_bits(unmerged_bits)
                else:
                    build_sum(inner.cell, inner_terms)
            if any((operand := read_operand(unmerged_bits)).bits):
                terms.append(ProductTerm(operand, scale=sign))
        if cell in self.deferred_cells:
            self._deferred_terms[cell] = terms
        return terms


def find_full_adders(design: ElaboratedDesign) -> dict[Bit, tuple[tuple[Bit, ...], int]]:
    """Return (adder inputs, output index) for each net that is an output of a full adder written as gates.

    Output 0 is the sum, ``a ^ b ^ c``, and output 1 is the carry, ``a & b | c & (a ^ b)``.
    """
    gates: dict[str, dict[Bit, tuple[Bit, Bit]]] = {"and": {}, "or": {}, "xor": {}}
    for cell in design.combinational_cells:
        if cell.kind in gates:
            input_pairs = zip(cell.inputs["A"], cell.inputs["B"], strict=False)
            gates[cell.kind].update(zip(cell.outputs, input_pairs, strict=False))
    and_gates, xor_gates = gates["and"], gates["xor"]
    xor_outputs = {frozenset(pair): bit for bit, pair in xor_gates.items()}
    adder_outputs: dict[Bit, tuple[tuple[Bit, ...], int]] = {}
    for carry_out, or_inputs in gates["or"].items():
        for generate, propagated in (or_inputs, or_inputs[::-1]):
            if generate in and_gates and propagated in and_gates:
                for carry_in, propagate in (and_gates[propagated], and_gates[propagated][::-1]):
                    sum_bit = xor_outputs.get(frozenset((carry_in, propagate)))
                    if sum_bit and set(xor_gates.get(propagate, ())) == set(and_gates[generate]):
                        inputs = (*and_gates[generate], carry_in)
                        adder_outputs[sum_bit], adder_outputs[carry_out] = (inputs, 0), (inputs, 1)
    return adder_outputs
