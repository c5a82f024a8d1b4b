"""Dead-code elimination, merging of sums, multiply-add fusion, and sinking of table lookups."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from models.compiler.machine import Machine
from models.ir.operands import AnyRegister, KeyCacheWord, Operand, TableLookup, VirtualRegister
from models.ir.ops import MAX_COEFFICIENT, Op, Product, Sum
from models.ir.program import BasicBlock, Program
from models.ir.resources import Resource, get_resources

#: A coefficient and an operand of a sum.
type _SumTerm = tuple[int, Operand]


def simplify_program(program: Program, machine: Machine) -> None:
    """Simplify `program` in place, forming only operations that a unit of `machine` can execute."""
    eliminate_dead_code(program)
    use_counts = Counter(resource for op in program.iterate_ops() for resource in op.get_reads())
    for block in program.blocks:
        _OpCombiner(machine, use_counts).rewrite_block(block)
        _sink_lookups(block)


def eliminate_dead_code(program: Program, roots: Iterable[Operand] = ()) -> None:
    """Remove each register write that no branch, no side effect and none of `roots` depends on."""
    ops = list(program.iterate_ops())
    conditions = (block.condition for block in program.blocks)
    live = {resource for root in (*roots, *conditions) for resource in get_resources(root)}

    def is_live(op: Op) -> bool:
        return not isinstance(op.destination, AnyRegister) or op.destination in live

    previous_size = -1
    while previous_size != len(live):
        previous_size = len(live)
        for op in filter(is_live, reversed(ops)):
            live.update(op.get_reads())
    for block in program.blocks:
        block.ops = list(filter(is_live, block.ops))


class _OpCombiner:
    """Combines each modular sum of a block with the single-use sums and product that define its operands."""

    def __init__(self, machine: Machine, use_counts: Counter[Resource]) -> None:
        self._machine, self._use_counts = machine, use_counts
        self._single_use_definitions: dict[Operand, Op] = {}
        self._ready_cycles: Counter[Operand] = Counter()

    def rewrite_block(self, block: BasicBlock) -> None:
        ops, block.ops = block.ops, []
        for op in ops:
            if isinstance(op, Sum) and op.modulus and not op.selector:
                merged, absorbed_sums = self._merge_sums(op)
                op, absorbed_products = self._fuse_multiply_add(merged)
                block.ops = [other for other in block.ops if other not in absorbed_sums + absorbed_products]
            block.ops.append(op)
            if isinstance(op.destination, VirtualRegister):
                self._ready_cycles[op.destination] = self._estimate_ready_cycle(op)
                if self._use_counts[op.destination] == 1:
                    self._single_use_definitions[op.destination] = op

    def _merge_sums(self, op: Sum) -> tuple[Sum, list[Op]]:
        """Return `op` with the sums that define its operands substituted, and the substituted sums."""
        op = _collect_like_terms(op, _get_terms(op))
        absorbed: list[Op] = []
        for operand in op.operands:
            definition = self._single_use_definitions.get(operand)
            if isinstance(definition, Sum) and definition.modulus == op.modulus and not definition.selector:
                merged = _substitute_sum(op, definition)
                is_in_range = max(map(abs, merged.coefficients)) <= MAX_COEFFICIENT
                if is_in_range and self._machine.get_bindings(merged):
                    op = merged
                    absorbed.append(definition)
        return op, absorbed

    def _fuse_multiply_add(self, op: Sum) -> tuple[Op, list[Op]]:
        """Return a·b + k·c as one `Product` and the product that it replaces, or else `op` and nothing."""
        terms = _get_terms(op)
        for (coefficient, operand), (k, addend) in (terms, terms[::-1]) if len(terms) == 2 else ():
            product = self._single_use_definitions.get(operand)
            if (
                coefficient == 1
                and isinstance(product, Product)
                and not product.addend_coefficient
                and product.modulus == op.modulus
            ):
                operands = (*product.operands, addend)
                fused = replace(product, destination=op.destination, operands=operands, addend_coefficient=k)
                # The addend is read with the factors, so a late addend would delay the product.
                is_no_later = self._estimate_ready_cycle(fused) <= self._estimate_ready_cycle(op)
                if self._machine.get_bindings(fused) and is_no_later:
                    return fused, [product]
        return op, []

    def _estimate_ready_cycle(self, op: Op) -> int:
        """Return the ASAP ready cycle of `op`. A move counts as free, since coalescing removes most."""
        latency = 0 if isinstance(op, Sum) and op.is_move else self._machine.get_min_latency(op)
        return max((self._ready_cycles[operand] for operand in op.operands), default=0) + latency


def _get_terms(op: Sum) -> list[_SumTerm]:
    return list(zip(op.coefficients, op.operands, strict=True))


def _substitute_sum(op: Sum, definition: Sum) -> Sum:
    """Return `op` with the destination of `definition` replaced by the terms of `definition`."""
    terms: list[_SumTerm] = []
    for k, operand in _get_terms(op):
        if operand is definition.destination:
            terms += [(k * inner_k, inner_operand) for inner_k, inner_operand in _get_terms(definition)]
        else:
            terms.append((k, operand))
    return _collect_like_terms(op, terms)


def _collect_like_terms(op: Sum, terms: list[_SumTerm]) -> Sum:
    """Return `op` with `terms` collected and sorted, so that each operand port needs few coefficients."""
    assert op.modulus
    totals: Counter[Operand] = Counter()
    for k, operand in terms:
        totals[operand] += k
    constant = sum(operand * k for operand, k in totals.items() if isinstance(operand, int)) % op.modulus
    terms = [(k, operand) for operand, k in totals.items() if k and not isinstance(operand, int)]
    terms.sort(key=lambda term: (-abs(term[0]).bit_count(), -abs(term[0]), -term[0]))
    if constant or not terms:
        terms.append((1, constant))
    coefficients, operands = zip(*terms, strict=True)
    return replace(op, coefficients=coefficients, operands=operands)


def _sink_lookups(block: BasicBlock) -> None:
    """Move each lookup or selection down to its first dependent operation, to shorten its live interval."""
    for op in list(block.ops):
        if isinstance(op, Sum) and (op.selector or isinstance(op.operands[0], TableLookup | KeyCacheWord)):
            index = block.ops.index(op)
            for new_index, other in enumerate(block.ops[index + 1 :], index):
                if op.destination in other.get_reads() or set(other.get_writes()) & set(op.get_reads()):
                    block.ops.insert(new_index, block.ops.pop(index))
                    break
