"""Linking of one program for each curve into the program of a core that has several curves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from models.errors import Impossible
from models.ir.program import BasicBlock, IfRegion, LoopRegion, Program, Region


def link_programs(dispatcher: Program, calls: Mapping[BasicBlock, Program]) -> None:
    """Replace each block of `calls` in `dispatcher` by its program, which is that of the next curve.

    The programs are consumed. Each keeps its own virtual registers, and all share the dispatcher's
    zeroization blocks, the recoders and the key cache. Each operation is tagged with its curve's index.
    """
    programs = list(calls.values())
    exits = {block.verdict: block for block in dispatcher.blocks if block.is_zeroization}
    for curve_index, (call, program) in enumerate(calls.items()):
        # A program with secrets begins with a zeroization and a wait, which the dispatcher has already.
        prologue_length = 2 if program.interface.has_secrets else 0
        blocks, region = program.blocks[prologue_length:], program.root_region[prologue_length:]
        for block in blocks:
            block.ops = [replace(op, curve_index=curve_index) for op in block.ops]
        shared_exits = {
            block: exits.setdefault(block.verdict, block) for block in blocks if block.is_zeroization
        }
        for block in blocks:
            block.fallthrough = block.fallthrough and shared_exits.get(block.fallthrough, block.fallthrough)
        _substitute_blocks(region, {block: [shared] for block, shared in shared_exits.items()})
        _substitute_blocks(dispatcher.root_region, {call: [call, *region]})
        call.verdict, call.fallthrough = None, blocks[0]
        position = dispatcher.blocks.index(call) + 1
        dispatcher.blocks[position:position] = [block for block in blocks if block not in shared_exits]
        dispatcher.declassified_flags |= program.declassified_flags
    last_blocks = [block for verdict, block in exits.items() if verdict is not None]
    dispatcher.blocks = [block for block in dispatcher.blocks if block not in last_blocks] + last_blocks
    dispatcher.key_slot_count = programs[0].key_slot_count
    dispatcher.words_per_key_slot = programs[0].words_per_key_slot
    _share_recoders(dispatcher, programs)


def _share_recoders(dispatcher: Program, programs: Sequence[Program]) -> None:
    """Give `dispatcher` the recoders of `programs`, each as long as its longest scalar."""
    kinds = {tuple(replace(recoding, bits=0) for recoding in program.recodings) for program in programs}
    if len(kinds) > 1:
        raise Impossible("the programs of these curves need different recoders, so they cannot share a core")
    dispatcher.recodings_by_curve = {index: program.recodings for index, program in enumerate(programs)}
    dispatcher.recodings = [
        max(recodings, key=lambda recoding: recoding.bits)
        for recodings in zip(*dispatcher.recodings_by_curve.values(), strict=True)
    ]


def _substitute_blocks(region: Region, replacements: Mapping[BasicBlock, Region]) -> None:
    """Replace in place each block of `replacements` in `region` and in the regions nested in it."""

    def expand_nodes() -> Iterator[BasicBlock | IfRegion | LoopRegion]:
        for node in region:
            if isinstance(node, BasicBlock):
                yield from replacements.get(node, [node])
                continue
            for nested in (
                [node.body] if isinstance(node, LoopRegion) else [node.then_region, node.else_region]
            ):
                _substitute_blocks(nested, replacements)
            yield node

    region[:] = list(expand_nodes())
