"""Lowering of word-level arithmetic: products to DSP blocks, and each tree of sums to one adder tree."""

from collections import Counter
from collections.abc import Iterator, Sequence

from dse.flows.fpga.adder_tree import BitColumns, TimedBit, build_adder_tree
from dse.flows.fpga.family import FpgaPrimitives
from dse.flows.fpga.netlist import FpgaNetlist
from dse.flows.sum_extraction import ARITHMETIC, OPERAND_SIGNS, InnerSumFinder, Term, Word
from dse.flows.word_netlist import Bit, Operation, find_drivers, sort_topologically
from models.arithmetic.signed_digits import compute_naf_terms

#: A product with at most this many partial products is built without a DSP block.
_MAX_PARTIAL_PRODUCTS = 3
#: A comparison with a narrower operand, or with a constant, is smaller in LUTs than on a carry chain.
_MIN_COMPARATOR_WIDTH = 5
#: (sign, offset) of each comparison, which is true if sign × (A − B) − offset is negative.
_COMPARISONS = {"lt": (1, 0), "le": (1, 1), "gt": (-1, 0), "ge": (-1, 1)}
#: The approximate output arrival times in ns of the cells that are not in `FpgaPrimitives.arrival_times`.
_REGISTER_ARRIVAL_TIMES = dict.fromkeys(("$dff", "$dffe", "$sdff", "$sdffe", "$sdffce"), 0.0)
_LOGIC_ARRIVAL_TIME = 2.0


def lower_arithmetic(netlist: FpgaNetlist, primitives: FpgaPrimitives) -> None:
    """Replace the arithmetic cells of `netlist` by DSP blocks, carry chains and gates."""
    cells = [cell for cell in netlist.cells.values() if cell.kind in ARITHMETIC]
    cells += filter(_is_wide_comparison, netlist.cells.values())
    lowering = _ArithmeticLowering(netlist, primitives)
    for cell in reversed(sort_topologically(cells, sorted(cells, key=lambda cell: cell.name))):
        # A cell that was merged into a later sum is no longer in the netlist.
        if cell.name in netlist.cells:
            lowering.lower_tree(cell)


class _ArithmeticLowering:
    """Lowers one tree of cells at a time, through a sum of weighted bits modulo 2^width."""

    def __init__(self, netlist: FpgaNetlist, primitives: FpgaPrimitives) -> None:
        self._netlist, self._primitives = netlist, primitives
        self._drivers = find_drivers(netlist.cells.values())
        self._finder = InnerSumFinder(netlist.cells.values(), netlist.count_fanouts())
        self._arrival_times = {**_REGISTER_ARRIVAL_TIMES, **primitives.arrival_times}
        self._width = 0
        self._weights: Counter[int] = Counter()

    def lower_tree(self, root: Operation) -> None:
        """Replace `root`, and the cells that merge into it, by one adder tree."""
        self._netlist.source_location = root.attributes.get("src", "")
        self._weights = Counter()
        if is_comparison := root.kind in _COMPARISONS:
            sign, offset = _COMPARISONS[root.kind]
            self._width = max(map(len, root.inputs.values())) + 1
            self._add_operand(root, "A", sign)
            self._add_operand(root, "B", -sign)
            self._weights[1] -= offset
            del self._netlist.cells[root.name]
        else:
            self._width = len(root.outputs)
            self._merge_cell(root, 1)
        bits = build_adder_tree(self._netlist, self._primitives, self._build_columns())
        self._netlist.drive_nets(root.outputs, bits[-1:] if is_comparison else bits)

    def _merge_cell(self, cell: Operation, scale: int) -> None:
        """Remove `cell` from the netlist, and add `scale` times its untruncated result to the sum."""
        del self._netlist.cells[cell.name]
        if cell.kind == "mul":
            self._add_product(_read_operand(cell, "A"), _read_operand(cell, "B"), scale)
        for port, sign in OPERAND_SIGNS.get(cell.kind, {}).items():
            self._add_operand(cell, port, sign * scale)

    def _add_operand(self, cell: Operation, port: str, scale: int) -> None:
        unmerged_bits = list(cell.inputs[port])
        significant_width = self._width - (scale.bit_length() - 1)
        for inner in self._finder.find_inner_sums(cell.inputs[port]):
            if inner.can_merge(_list_terms(inner.cell), cell.signed, significant_width):
                self._merge_cell(inner.cell, scale << inner.start)
                inner.clear_bits(unmerged_bits)
        self._add_vector(_make_vector(unmerged_bits, cell.signed), scale)

    def _add_vector(self, vector: Word, scale: int) -> None:
        for bit, weight in vector.weights():
            self._weights[bit] += scale * weight

    def _add_product(self, a: Word, b: Word, scale: int) -> None:
        if scale % (1 << self._width) == 0:
            return
        multiplier, multiplicand = sorted((a, b), key=lambda operand: len(_list_row_selects(operand)))
        limb_width = self._primitives.dsp_width
        if len(row_selects := _list_row_selects(multiplier)) <= _MAX_PARTIAL_PRODUCTS:
            for select, row_weight in row_selects:
                for bit, weight in multiplicand.weights():
                    # If either factor is the constant 0 or 1, the integer product is their AND.
                    is_variable = select > 1 and bit > 1
                    product = self._netlist.add_gate("AND", bit, select) if is_variable else bit * select
                    self._weights[product] += scale * row_weight * weight
        elif max(len(a.bits), len(b.bits)) > limb_width:
            for shift_a, limb_a in _split_limbs(a, limb_width):
                for shift_b, limb_b in _split_limbs(b, limb_width):
                    self._add_product(limb_a, limb_b, scale << shift_a + shift_b)
        else:
            dsp, bits = self._primitives.add_multiplier(self._netlist, a, b)
            self._drivers |= find_drivers([dsp])
            self._add_vector(Word(tuple(bits[: len(a.bits) + len(b.bits)]), a.signed or b.signed), scale)

    def _build_columns(self) -> BitColumns:
        """Return the sum as columns of bits with positive weights, using −x = ¬x − 1."""
        columns: BitColumns = [[] for _ in range(self._width)]
        constant = self._weights[1]
        for bit, weight in self._weights.items():
            if bit > 1:
                driver = self._drivers.get(bit)
                arrival_time = self._arrival_times.get(driver.type, _LOGIC_ARRIVAL_TIME) if driver else 0
                for sign, shift in self._recode_weight(weight):
                    addend = bit if sign > 0 else self._netlist.add_gate("NOT", bit)
                    columns[shift].append(TimedBit(arrival_time, addend))
                    constant -= (sign < 0) << shift
        for index, column in enumerate(columns):
            if constant >> index & 1:
                column.append(TimedBit(-1, 1))
        return columns

    def _recode_weight(self, weight: int) -> list[tuple[int, int]]:
        """Return the (sign, shift) digits of the least absolute residue of `weight` modulo 2^width."""
        offset = (1 << self._width - 1) - 1
        residue = (weight + offset) % (1 << self._width) - offset
        return compute_naf_terms(residue)


def _make_vector(bits: Sequence[Bit], is_signed: bool) -> Word:
    """Return `bits` without their extension. An undefined bit becomes 0."""
    return Word(tuple(0 if bit == "x" else int(bit) for bit in bits), is_signed).trimmed()


def _read_operand(cell: Operation, port: str) -> Word:
    return _make_vector(cell.inputs[port], cell.signed)


def _list_terms(cell: Operation) -> list[Term]:
    """Return the terms whose sum is the untruncated result of the arithmetic `cell`."""
    if cell.kind == "mul":
        return [Term(_read_operand(cell, "A"), _read_operand(cell, "B"))]
    return [Term(_read_operand(cell, port), scale=sign) for port, sign in OPERAND_SIGNS[cell.kind].items()]


def _is_wide_comparison(cell: Operation) -> bool:
    operands = (_read_operand(cell, port) for port in "AB")
    return cell.kind in _COMPARISONS and all(
        len(operand.bits) >= _MIN_COMPARATOR_WIDTH and max(operand.bits) > 1 for operand in operands
    )


def _split_limbs(operand: Word, limb_width: int) -> Iterator[tuple[int, Word]]:
    """Yield (shift, limb) pairs, starting at the lowest bit of `operand` that is not the constant 0."""
    bits = operand.bits
    first_index = next((index for index, bit in enumerate(bits) if bit), len(bits))
    for shift in range(first_index, len(bits), limb_width):
        yield (
            shift,
            Word(bits[shift : shift + limb_width], operand.signed and shift + limb_width >= len(bits)),
        )


def _list_row_selects(multiplier: Word) -> list[tuple[int, int]]:
    """Return (select bit, weight) for each partial product. A constant uses its non-adjacent form."""
    minimum, maximum = multiplier.bounds()
    if minimum == maximum:
        return [(1, sign << shift) for sign, shift in compute_naf_terms(minimum)]
    return [(bit, weight) for bit, weight in multiplier.weights() if bit]
