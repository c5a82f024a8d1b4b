"""Checks that a signing core's RTL leaks no secret through its control flow or its residual state."""

import re
from collections import defaultdict
from collections.abc import Sequence

from dse.rtl.source import Rtl
from dse.verification.simulation.run import probe_core
from generators.plan.core_plan import CorePlan
from models.ecc.nonce_generator import MASK_COUNTER
from models.ir.interface import OperationRequest


def find_leaks(plan: CorePlan, rtl: Rtl, requests: Sequence[OperationRequest]) -> list[str]:
    """Return a message for each observation that differs among `requests`: successful runs of one operation.

    The trace has each cycle's instruction and register addresses. Every register and memory is compared at
    the verdict, except the output registers, and again after a late reset and the zeroization that follows.
    The counter of masks is public, and differs between any two runs.
    """
    traced = [f"{signal.saturation} {' '.join(signal.path)}" for signal in plan.traced_signals]
    probes = "\n".join([str(plan.microcode.zeroization_cycles + 1), *traced])
    # The first operation is run twice, so that every compared run starts from the state after an operation.
    log = probe_core(rtl, plan.interface, [requests[0], *requests], plan.cycles_worst, probes)
    reports = re.split(r"(?m)^(?=probe verdict \w+ trace$)", log)[2:]
    assert len(reports) == len(requests)
    observations = defaultdict(set)
    for report in reports:
        contents = defaultdict(list)
        for event, value, name in re.findall(r"(?m)^probe (\w+) (\w+) (.*)$", report):
            contents[event, name].append(value)
        for key, values in contents.items():
            observations[key].add(tuple(values))
    output_registers = tuple(f"held_{name}" for name in plan.interface.outputs)
    return [
        "the trace of instructions and register addresses depends on a secret"
        if name == "trace"
        else f"{name.replace(' ', '.')} depends on a secret after a {event}"
        for (event, name), values in observations.items()
        if len(values) > 1
        and not name.endswith(MASK_COUNTER)
        and not (event == "verdict" and name.startswith(output_registers))
    ]
