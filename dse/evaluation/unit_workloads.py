"""The testbench run whose energy is that of a multiplier, an inverter or a hash unit."""

import random

import numpy as np

from dse.power.estimate import Workload
from dse.power.sampling import Replicate
from dse.power.simulator import GROUP_COUNT
from dse.rtl.source import Rtl
from dse.verification.simulation.hash_unit import HashMessage, run_hash_unit
from dse.verification.simulation.recording import Cycles, RtlRecorder
from dse.verification.simulation.run import run_unit
from generators.plan.engine_plan import TIMED_MESSAGE_BYTES, HashPlan
from generators.plan.unit_plan import UnitPlan

#: The only phase of a unit.
_PHASE = "operation"
#: The operations in each replicate.
_OPERATION_COUNTS = {"multiplier": 256, "inverter": 16}


def build_unit_workload(plan: UnitPlan | HashPlan, rtl: Rtl, cycles_mean: float) -> Workload:
    """Return operations on uniformly random operands, back to back. `cycles_mean` is the mean latency."""
    if isinstance(plan, HashPlan):
        return _build_hash_workload(plan, rtl)
    is_inverter = plan.kind == "inverter"
    # A multiplier's pipeline is full from the first measured cycle to the last.
    margin = 1 if is_inverter else plan.latency // plan.interval + 2
    rng = random.Random(0)
    operands = [
        (rng.randrange(plan.modulus), rng.randrange(1, plan.modulus))
        for _ in range(GROUP_COUNT * _OPERATION_COUNTS[plan.kind] + 2 * margin)
    ]

    def run_testbench(recorder: RtlRecorder) -> None:
        bits, interval = plan.operand_bound.bit_length(), None if is_inverter else plan.interval
        run_unit(rtl, operands, bits=bits, interval=interval, max_cycles=plan.latency, recorder=recorder)

    def find_replicates(recorder: RtlRecorder) -> list[Replicate]:
        firsts = recorder.find_high_cycles("start") + 1
        ends = recorder.find_high_cycles("done") if is_inverter else firsts + plan.interval
        return _split_into_replicates(firsts[margin:-margin], ends[margin:-margin])

    return Workload(run_testbench, find_replicates, cycles_mean if is_inverter else plan.interval)


def _build_hash_workload(plan: HashPlan, rtl: Rtl) -> Workload:
    rng = random.Random(0)
    messages = [
        HashMessage(plan.timed_algorithm, rng.randbytes(TIMED_MESSAGE_BYTES)) for _ in range(GROUP_COUNT + 2)
    ]

    def run_testbench(recorder: RtlRecorder) -> None:
        run_hash_unit(rtl, plan.config, messages, recorder=recorder)

    def find_replicates(recorder: RtlRecorder) -> list[Replicate]:
        # Each message but the first starts in the one cycle for which its predecessor's `done` is high.
        starts = recorder.find_high_cycles("done", "valid")
        return _split_into_replicates(starts[:-1], starts[1:])

    return Workload(run_testbench, find_replicates, plan.interval)


def _split_into_replicates(firsts: Cycles, ends: Cycles) -> list[Replicate]:
    """Return equal shares of the operations, each of which has its first cycle and the one after its last."""
    return [{_PHASE: part} for part in np.split(np.stack([firsts, ends], axis=1), GROUP_COUNT)]
