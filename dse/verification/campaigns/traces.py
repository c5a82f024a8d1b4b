"""Traces of random signings for the leakage campaign, as leakage_recorder.h writes them."""

import random
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.errors import ToolError
from dse.verification.campaigns.signer import SimulatedSigner, draw_requests

_REFERENCE_CANDIDATES = 8


class TraceBatch(NamedTuple):
    """The traces of successful signings, each relative to the campaign's reference signing."""

    #: The k and the d of each signing.
    secrets: list[tuple[int, int]]
    #: For each signing, the toggle count of each bin of `bin_cycles` cycles.
    toggles: list[NDArray[np.int32]]
    #: For each signing, a row (cycle, lane, value) for each sample that differs from the reference's.
    events: list[NDArray[np.uint32]]
    #: The name of the signal in each lane.
    lane_names: list[str]
    bin_cycles: int


def record_traces(signer: SimulatedSigner, signing_count: int, seed: str) -> TraceBatch:
    """Return the traces of `signing_count` signings drawn from `seed`, except those that the core rejects."""
    # A rejected signing ends early, and would leave the later cycles of the others without a reference.
    candidates = draw_requests(signer.curve, _REFERENCE_CANDIDATES, random.Random(0))
    reference = next(
        (request for request in candidates if signer.parse_results(signer.run_signings([request])[1])[0]),
        None,
    )
    if reference is None:
        raise ToolError(f"the core rejected all of {_REFERENCE_CANDIDATES} valid requests to sign")
    requests = draw_requests(signer.curve, signing_count, random.Random(seed))
    probes = "\n".join(
        f"{is_port} {name.replace('.', ' ')}"
        for is_port, names in enumerate((signer.address_signals, signer.digit_signals))
        for name in names
    )
    response, log = signer.run_signings([reference, *requests], probes=probes)
    lane_names = [name.replace(" ", ".") for name in re.findall(r"(?m)^lane (.*)$", log)]
    batch = TraceBatch([], [], [], lane_names, int(re.findall(r"(?m)^bin_cycles (\d+)$", log)[0]))
    words = np.frombuffer(response, np.uint32)
    for request, outputs in zip(requests, signer.parse_results(log)[1:], strict=True):
        bin_count, event_count = map(int, words[:2])
        bins, events, words = np.split(words[2:], [bin_count, bin_count + 3 * event_count])
        if outputs:
            batch.secrets.append((signer.require_nonce(request, outputs), request.key))
            batch.toggles.append(bins.view(np.int32))
            batch.events.append(events.reshape(-1, 3))
    return batch
