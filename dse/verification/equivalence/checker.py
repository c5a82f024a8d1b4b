"""Pairs the registers and outputs of a netlist with those of its RTL, and reports on each pair."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from pathlib import Path

from dse.flows.asic.liberty.corners import MultiCornerLibrary
from dse.flows.asic.macro_mapping import map_srams
from dse.flows.asic.register_map import RegisterMap, format_instance_name
from dse.flows.hierarchy import Hierarchy, split_modules
from dse.rtl.source import CORE_MODULE, Rtl
from dse.runtime.subprocesses import ResourceLimits
from dse.verification.equivalence.aig import FALSE, Aig
from dse.verification.equivalence.netlist_model import CellNetlist, NetlistStructureError
from dse.verification.equivalence.rtl_model import CombinationalModel, StateUpdate, build_rtl_model
from dse.verification.equivalence.solver import (
    PATTERN_COUNT,
    ConeVerdict,
    find_simulated_mismatches,
    prove_miters,
)

#: The time for all SAT solving. Cones that are undecided after it count as simulated.
SOLVER_TIMEOUT_S = 200.0
_YOSYS_LIMITS = ResourceLimits(seconds=900)


@dataclass(frozen=True)
class EquivalenceReport:
    """The outcome of an equivalence check. A cone is the logic of one register bit or output bit."""

    #: One line for each register or output that differs, or for a structural fault of the netlist.
    failures: tuple[str, ...]
    #: The cones that were proved equal, as ranges such as `unit.count[7:0]`, and their number.
    proved: tuple[str, ...] = ()
    proved_count: int = 0
    #: The cones that were not proved, but agree on `pattern_count` random patterns, and their number.
    simulated: tuple[str, ...] = ()
    simulated_count: int = 0
    pattern_count: int = 0

    @property
    def passed(self) -> bool:
        """Whether no difference was found. The netlist is proved only if `simulated` is empty too."""
        return not self.failures


def check_equivalence(
    rtl: Rtl, netlist: str, library: MultiCornerLibrary, directory: Path, timeout_s: float = SOLVER_TIMEOUT_S
) -> EquivalenceReport:
    """Compare the Verilog text `netlist`, in the cells of `library`, with `rtl`, for all register values.

    If both have a replicated core as a module, that is compared once, and then the top module around it.
    The reference has the flow's macros in place of each SRAM, and both sides are compared at their pins.
    """
    rtl, modules = map_srams(rtl, library), split_modules(netlist)

    def compare_module(
        top: str, text: str, black_box: CellNetlist | None = None
    ) -> tuple[CellNetlist, EquivalenceReport]:
        cells = CellNetlist(text, top, library, directory, _YOSYS_LIMITS, black_box)
        module_rtl, register_map = replace(rtl, top=top), RegisterMap.parse_comments(text)
        black_box_module = black_box.top if black_box else None
        return cells, _compare_cones(module_rtl, cells, register_map, black_box_module, directory, timeout_s)

    try:
        if not (Hierarchy(rtl).replicated_cores and {CORE_MODULE, rtl.top} <= modules.keys()):
            return compare_module(rtl.top, netlist)[1]
        core_cells, core = compare_module(CORE_MODULE, modules[CORE_MODULE])
        _, top = compare_module(rtl.top, modules[rtl.top], core_cells)
    except NetlistStructureError as error:
        return EquivalenceReport((str(error),))
    return EquivalenceReport(
        failures=(*(f"{CORE_MODULE}.{line}" for line in core.failures), *top.failures),
        proved=(*(f"{CORE_MODULE}.{bits}" for bits in core.proved), *top.proved),
        proved_count=core.proved_count + top.proved_count,
        simulated=(*(f"{CORE_MODULE}.{bits}" for bits in core.simulated), *top.simulated),
        simulated_count=core.simulated_count + top.simulated_count,
        pattern_count=PATTERN_COUNT,
    )


def _compare_cones(
    rtl: Rtl,
    cells: CellNetlist,
    register_map: RegisterMap,
    black_box: str | None,
    directory: Path,
    timeout_s: float,
) -> EquivalenceReport:
    """Compare `cells` with `rtl`, outside instances of the module `black_box`."""
    aig = Aig()
    get_free_variable = cache(lambda name: aig.add_input())

    def get_variable(name: str) -> int:
        return register_map.constants.get(name, get_free_variable(register_map.merged.get(name, name)))

    reference, products = build_rtl_model(rtl, aig, get_variable, directory, _YOSYS_LIMITS, black_box)
    flop_bits = {
        format_instance_name(name): (name, name in register_map.inverted) for name in reference.registers
    }
    miters = dict(
        _build_miters(aig, reference, cells.build_model(aig, get_variable, flop_bits), register_map)
    )

    verdicts = dict.fromkeys(find_simulated_mismatches(aig, list(miters.values())), ConeVerdict.DIFFERENT)
    product_cone, groups = aig.find_fanout_cone(products), defaultdict(list)
    for name, miter in miters.items():
        if miter not in verdicts and miter >> 1 not in product_cone:
            groups[_split_bit_name(name)[0]].append(miter)
    verdicts |= prove_miters(aig, groups, timeout_s, directory)
    proved, different, simulated = (
        [name for name, miter in miters.items() if verdicts.get(miter, ConeVerdict.UNDECIDED) is verdict]
        for verdict in (ConeVerdict.PROVED, ConeVerdict.DIFFERENT, ConeVerdict.UNDECIDED)
    )
    return EquivalenceReport(
        failures=tuple(f"{bits} differs from the RTL" for bits in _format_bit_ranges(different)),
        proved=_format_bit_ranges(proved),
        proved_count=len(proved),
        simulated=_format_bit_ranges(simulated),
        simulated_count=len(simulated),
        pattern_count=PATTERN_COUNT,
    )


def _build_miters(
    aig: Aig, reference: CombinationalModel, implementation: CombinationalModel, register_map: RegisterMap
) -> Iterator[tuple[str, int]]:
    """Yield the name of each cone, and a literal that is 1 where its two sides differ.

    Each claim of `register_map` is assumed of the present state, and so must be proved of the next state.
    """
    for name, module in reference.black_boxes.items():
        if implementation.black_boxes.get(name) != module:
            raise NetlistStructureError(f"the netlist has no instance {name} of {module}")
    ports = (reference.input_bits ^ implementation.input_bits) | (
        reference.outputs.keys() ^ implementation.outputs.keys()
    )
    if ports:
        raise NetlistStructureError(
            f"the ports differ from the RTL's in {', '.join(_format_bit_ranges(ports))}"
        )
    claims = register_map.constants.keys() | register_map.merged.keys()
    for name in sorted(claims & (reference.input_bits | implementation.registers.keys())):
        raise NetlistStructureError(
            f"{name} is listed as merged or constant, but is an input or has a flip-flop"
        )

    differences: dict[str, int] = {
        name: aig.build_xor(literal, implementation.outputs[name])
        for name, literal in reference.outputs.items()
    }
    for name, expected in reference.registers.items():
        if (value := register_map.constants.get(name)) is not None:
            actual = StateUpdate(value, *((FALSE, expected.preset) if value else (expected.clear, FALSE)))
        elif (flop_bit := register_map.merged.get(name, name)) in implementation.registers:
            actual = implementation.registers[flop_bit]
        elif name in claims:
            raise NetlistStructureError(f"{name} is listed as merged with {flop_bit}, which has no flip-flop")
        else:
            continue  # The bit is a free variable, so any cone that depends on it differs.
        next_differs, clear_differs, preset_differs = map(aig.build_xor, expected, actual, strict=True)
        is_clocked = aig.build_or(expected.clear, expected.preset) ^ 1
        differs = aig.build_or(
            aig.build_and(is_clocked, next_differs), aig.build_or(clear_differs, preset_differs)
        )
        # An `output reg` is both an output and a register.
        differences[name] = aig.build_or(differences.get(name, FALSE), differs)
    yield from differences.items()


def _split_bit_name(name: str) -> tuple[str, int]:
    word, _, index = name.removesuffix("]").rpartition("[")
    return word, int(index)


def _format_bit_ranges(names: Iterable[str]) -> tuple[str, ...]:
    """Return the bits `names` as ranges of consecutive bits, such as `count[7:4]` and `count[0]`."""
    ranges = []
    bits = enumerate(sorted(map(_split_bit_name, names)))
    for (word, _), run in groupby(bits, key=lambda item: (item[1][0], item[1][1] - item[0])):
        low, *higher = (index for _, (_, index) in run)
        ranges.append(f"{word}[{higher[-1]}:{low}]" if higher else f"{word}[{low}]")
    return tuple(ranges)
