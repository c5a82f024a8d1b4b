"""A signing core compiled for campaigns, and the random signings that they run."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dse.errors import ToolError
from dse.rtl.source import Rtl
from dse.verification.simulation.run import ProtocolViolation, build_probed_simulator, run_requests
from generators.plan.core_plan import CorePlan
from models.ecc.curves import Curve
from models.ecc.points import multiply_generator
from models.ir.interface import CoreInterface
from models.programs.operations import SIGNATURE, SignRequest

#: The probability that a campaign fails a core that has none of the defects that it tests for.
FALSE_ALARM_RATE = 0.001

#: The value of each output port, by name.
type OutputValues = dict[str, int]


@dataclass(frozen=True)
class SimulatedSigner:
    """The executable of campaign_bench.cc for one core, and what a campaign needs from the core's plan."""

    executable: Path
    curve: Curve
    interface: CoreInterface
    max_cycles: int
    zeroization_cycles: int
    #: The hierarchical names of the address registers, the instruction register first.
    address_signals: tuple[str, ...]
    #: The hierarchical names of the ports that carry the recoders' digits.
    digit_signals: tuple[str, ...]

    def run_signings(
        self, requests: Sequence[SignRequest], *, fault_count: int = 0, seed: int = 0, probes: str = ""
    ) -> tuple[bytes, str]:
        """Return the response and the log of `requests`, with `fault_count` faults or with `probes`."""
        arguments = (self.max_cycles, self.zeroization_cycles, seed, fault_count)
        try:
            return run_requests(self.executable, self.interface, requests, arguments, probes)
        except ProtocolViolation as violation:
            raise ToolError(f"the campaign cannot run: {violation.rule}") from None

    def parse_outputs(self, fields: Sequence[str]) -> OutputValues:
        """Return the outputs in `fields`, the hexadecimal bytes of each port. No fields give no outputs."""
        values = (int.from_bytes(bytes.fromhex(field), "little") for field in fields)
        return dict(zip(self.interface.outputs, values, strict=True)) if fields else {}

    def parse_results(self, log: str) -> list[OutputValues]:
        """Return the outputs of each fault-free signing in `log`."""
        records = (line.split() for line in log.splitlines() if line.startswith("result"))
        return [self.parse_outputs(fields) for _, *fields in records]

    def split_signature(self, outputs: OutputValues) -> tuple[int, int]:
        """Return (r, s) from `outputs`."""
        return divmod(outputs[SIGNATURE], 2 ** self.interface.outputs[SIGNATURE][1])

    def recover_nonce(self, request: SignRequest, outputs: OutputValues) -> int | None:
        """Return the k of the signature in `outputs`, or None unless that is valid for `request`."""
        n, (r, s) = self.curve.n, self.split_signature(outputs)
        if not (0 < r < n and 0 < s < n):
            return None
        k = (request.digest + r * request.key) * pow(s, -1, n) % n
        point = multiply_generator(self.curve, k)
        return k if point and point[0] % n == r else None

    def require_nonce(self, request: SignRequest, outputs: OutputValues) -> int:
        """Return the k of a fault-free signing. Raise `ToolError` if `outputs` is not valid for `request`."""
        if (k := self.recover_nonce(request, outputs)) is None:
            raise ToolError(f"the core's signature is invalid without any fault, for {request}")
        return k


def build_signer(plan: CorePlan, rtl: Rtl) -> SimulatedSigner:
    """Compile `rtl`, the Verilog of the signing core `plan`, for both campaigns."""
    addresses, digits = (
        tuple(".".join(signal.path) for signal in signals)
        for signals in (plan.traced_signals, plan.digit_signals)
    )
    kept_wires = [f"{name}_*" for name in digits]
    return SimulatedSigner(
        build_probed_simulator(rtl, plan.interface, "campaign_bench.cc", kept_wires),
        plan.curve,
        plan.interface,
        plan.cycles_worst,
        plan.microcode.zeroization_cycles + 1,
        addresses,
        digits,
    )


def draw_requests(curve: Curve, count: int, rng: random.Random) -> list[SignRequest]:
    """Return `count` signings with independent, uniform keys, nonces and digests."""
    n = curve.n
    return [
        SignRequest(rng.randrange(1, n), rng.randrange(1, n), rng.getrandbits(n.bit_length()))
        for _ in range(count)
    ]
