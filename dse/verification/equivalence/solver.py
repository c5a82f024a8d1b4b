"""Deciding the outputs of a miter, each of which is 1 where the two sides differ."""

import random
import time
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from functools import partial
from pathlib import Path

from dse.errors import ToolError
from dse.flows.asic.synthesis.mapping import locate_abc
from dse.runtime.subprocesses import ResourceLimits, run_tool
from dse.verification.equivalence.aig import FALSE, Aig

_PATTERNS_PER_ROUND = 1024
#: Each round ANDs (if positive) or ORs this many random words into an input. Sparse and dense operands reach
#: the long carries and the comparisons with zero that uniform ones miss.
_ROUND_BIASES = (1, 1, 1, 1, 1, 1, 2, -2, 2, -2, 3, -3, 5, -5, 8, -8)
PATTERN_COUNT = _PATTERNS_PER_ROUND * len(_ROUND_BIASES)
#: The conflicts that SAT sweeping may spend on one pair of nodes. A low limit is slower, because all the
#: logic after a pair that was abandoned must be solved through it.
_SWEEP = "&fraig -x -C 100000"


class ConeVerdict(Enum):
    PROVED = auto()
    DIFFERENT = auto()
    UNDECIDED = auto()


def find_simulated_mismatches(aig: Aig, miters: Sequence[int]) -> set[int]:
    """Return the literals among `miters` that are 1 in any of `PATTERN_COUNT` seeded random patterns."""
    rng, all_ones = random.Random(0), (1 << _PATTERNS_PER_ROUND) - 1

    def draw_input(bias: int) -> int:
        word = all_ones
        for _ in range(abs(bias)):
            word &= rng.getrandbits(_PATTERNS_PER_ROUND)
        return word if bias > 0 else word ^ all_ones

    mismatches: set[int] = set()
    for bias in _ROUND_BIASES:
        values = aig.simulate_patterns(partial(draw_input, bias), _PATTERNS_PER_ROUND)
        mismatches.update(miter for miter in miters if values[miter >> 1] != all_ones * (miter & 1))
    return mismatches


def prove_miters(
    aig: Aig, groups: Mapping[str, Sequence[int]], timeout_s: float, directory: Path
) -> dict[int, ConeVerdict]:
    """Return a verdict for each literal in `groups`, within about `timeout_s` of ABC's time.

    One SAT sweep proves most of them. The rest of each group is then solved as one problem, the shallowest
    group first, so `DIFFERENT` means that at least one literal of that group can be 1.
    """
    deadline = time.monotonic() + timeout_s
    miters = list(dict.fromkeys(miter for group in groups.values() for miter in group if miter != FALSE))
    verdicts = dict.fromkeys(miters, ConeVerdict.UNDECIDED) | {FALSE: ConeVerdict.PROVED}
    if miters and _run_abc(aig, miters, f"{_SWEEP}; &w swept.aig", timeout_s / 2, directory) is not None:
        output_lines = (directory / "swept.aig").read_bytes().split(b"\n")[1 : 1 + len(miters)]
        verdicts |= {
            m: ConeVerdict.PROVED for m, line in zip(miters, output_lines, strict=True) if line == b"0"
        }

    remainders = ([m for m in group if verdicts[m] is ConeVerdict.UNDECIDED] for group in groups.values())
    depths = aig.compute_depths()
    pending = sorted(filter(None, remainders), key=lambda group: -max(depths[m >> 1] for m in group))
    while pending and (remaining_s := deadline - time.monotonic()) > 0:
        # A hard group must leave time for the others, most of which need far less than an even share.
        share_s = remaining_s / min(len(pending), 4)
        group = pending.pop()
        log = _run_abc(aig, group, f"{_SWEEP}; &cec -m", share_s, directory) or ""
        if "Networks are NOT EQUIVALENT" in log:
            verdicts |= {m: ConeVerdict.DIFFERENT for m in group if verdicts[m] is ConeVerdict.UNDECIDED}
        elif "Networks are equivalent" in log:
            verdicts |= dict.fromkeys(group, ConeVerdict.PROVED)
    return verdicts


def _run_abc(aig: Aig, miters: Sequence[int], commands: str, timeout_s: float, directory: Path) -> str | None:
    """Return ABC's log of `commands` on the cones of `miters`, or None if it exceeds a limit or aborts."""
    if timeout_s <= 0:
        return None
    (directory / "miter.aig").write_bytes(aig.export_aiger(miters))
    command = [str(locate_abc()), "-s", "-c", f"&r miter.aig; {commands}"]
    try:
        return run_tool("abc", command, directory, ResourceLimits(seconds=timeout_s))
    except ToolError:
        return None
