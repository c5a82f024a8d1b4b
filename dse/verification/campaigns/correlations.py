"""The statistics of the leakage campaign: correlations of observations with the bits of k and d.

Let a be an observation over all signings, centred and scaled to unit norm, and x a secret bit. The score is
z = 2·|Σ a·x|. If x is independent of a, Hoeffding's inequality gives P(z ≥ t) ≤ 2·exp(−t²/2), for any number
of signings, any distribution of a and any bias of x. Bonferroni's correction gives all tests one threshold.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.errors import ToolError
from dse.verification.campaigns.signer import FALSE_ALARM_RATE
from dse.verification.campaigns.traces import TraceBatch

#: A score is at most the square root of the signing count, so fewer could hardly reach the threshold.
MIN_SIGNINGS = 100
#: All traces are held in memory, and the toggle counts of this many signings take up to 1.3 GB.
MAX_SIGNINGS = 10_000
TOGGLE_COUNT = "toggle count"
#: Pairs of a sample's bits are tested if at most this many of them vary, which covers every digit.
_MAX_PAIRED_BITS = 12
_ROWS_PER_PRODUCT = 1024


@dataclass(frozen=True)
class Correlation:
    """The strongest correlation of `signal` in `cycle` with a secret, such as `k[7]` or `k[7] ^ k[8]`."""

    signal: str
    cycle: int
    secret: str
    score: float

    def __str__(self) -> str:
        return f"{self.signal} in cycle {self.cycle} correlates with {self.secret}: z = {self.score:.1f}"


@dataclass(frozen=True)
class LeakageReport:
    """The outcome of a leakage campaign. Each of `failures` is one line for one of `address_leaks`."""

    #: The number of signings that gave a signature.
    simulated: int
    test_count: int
    false_alarm_rate: float
    #: A score from this value up is a leak.
    threshold: float
    #: The correlation coefficient with an unbiased bit whose expected score is `threshold`.
    detectable_correlation: float
    #: The highest score of an address or a digit, and of a toggle count.
    max_address_score: float
    max_toggle_score: float
    #: The leaks of addresses and digits, and those of toggle counts, strongest first.
    address_leaks: tuple[Correlation, ...]
    toggle_leaks: tuple[Correlation, ...]
    failures: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.failures


class _Observation(NamedTuple):
    signal: str
    cycle: int
    #: One value for each signing. They are not all equal.
    values: NDArray[np.integer]


def analyze_traces(batches: Sequence[TraceBatch], secret_width: int) -> LeakageReport:
    """Return the report of the traces in `batches`, whose secrets have `secret_width` bits."""
    secrets = [pair for batch in batches for pair in batch.secrets]
    if len(secrets) < MIN_SIGNINGS // 2:
        raise ToolError(f"only {len(secrets)} signings gave a signature, which is too few for a test")
    names, predictors = _build_predictors(secrets, secret_width)
    addresses, address_count = _correlate_observations(_list_signal_bits(batches), names, predictors)
    if not address_count:
        raise ToolError("no observed address or digit differs between signings, so the test would be vacuous")
    toggles, toggle_count = _correlate_observations(_list_toggle_counts(batches), names, predictors)
    test_count = (address_count + toggle_count) * len(names)
    threshold = math.sqrt(2 * math.log(2 * test_count / FALSE_ALARM_RATE))
    address_leaks, toggle_leaks = (
        tuple(item for item in correlations if item.score >= threshold)
        for correlations in (addresses, toggles)
    )
    return LeakageReport(
        simulated=len(secrets),
        test_count=test_count,
        false_alarm_rate=FALSE_ALARM_RATE,
        threshold=threshold,
        detectable_correlation=threshold / math.sqrt(len(secrets)),
        max_address_score=addresses[0].score,
        max_toggle_score=toggles[0].score if toggles else 0,
        address_leaks=address_leaks,
        toggle_leaks=toggle_leaks,
        failures=tuple(map(str, address_leaks)),
    )


def _build_predictors(
    secrets: Sequence[tuple[int, int]], width: int
) -> tuple[list[str], NDArray[np.float32]]:
    """Return the names and, in a row for each signing, the bits of k and d and the XORs of adjacent bits.

    A signed digit's table index is its bits XOR its sign, so a ROM address follows only such an XOR.
    """
    names, columns = [], []
    for symbol, values in zip("kd", zip(*secrets, strict=True), strict=True):
        bits = np.array([[value >> index & 1 for index in range(width)] for value in values], np.uint8)
        names += [f"{symbol}[{index}]" for index in range(width)]
        names += [f"{symbol}[{index}] ^ {symbol}[{index + 1}]" for index in range(width - 1)]
        columns += [bits, bits[:, :-1] ^ bits[:, 1:]]
    return names, np.hstack(columns).astype(np.float32)


def _list_signal_bits(batches: Sequence[TraceBatch]) -> Iterator[_Observation]:
    """Yield each distinct varying bit of each signal in each cycle, and the XOR of each pair of such bits."""
    traces, lane_names = [events for batch in batches for events in batch.events], batches[0].lane_names
    signings = np.repeat(np.arange(len(traces)), [len(events) for events in traces])
    cycles, lanes, values = np.concatenate(traces).T
    keys = cycles.astype(np.int64) * len(lane_names) + lanes
    order = np.argsort(keys, kind="stable")
    unique_keys, starts = np.unique(keys[order], return_index=True)
    seen = set()
    for key, indices in zip(unique_keys.tolist(), np.split(order, starts)[1:], strict=True):
        cycle, lane = divmod(key, len(lane_names))
        samples = np.zeros(len(traces), np.uint32)
        samples[signings[indices]] = values[indices]
        samples ^= samples[0]
        varying_mask = int(np.bitwise_or.reduce(samples))
        bits = [(samples >> index & 1).astype(np.uint8) for index in range(32) if varying_mask >> index & 1]
        pairs = combinations(bits, 2) if len(bits) <= _MAX_PAIRED_BITS else ()
        for row in (*bits, *(first ^ second for first, second in pairs)):
            if row.any() and (identity := (lane, np.packbits(row).tobytes())) not in seen:
                seen.add(identity)
                yield _Observation(lane_names[lane], cycle, row)


def _list_toggle_counts(batches: Sequence[TraceBatch]) -> Iterator[_Observation]:
    counts = np.stack([toggles for batch in batches for toggles in batch.toggles], axis=1)
    for index in np.flatnonzero(np.ptp(counts, axis=1)).tolist():
        yield _Observation(TOGGLE_COUNT, index * batches[0].bin_cycles, counts[index])


def _correlate_observations(
    observations: Iterable[_Observation], names: Sequence[str], predictors: NDArray[np.float32]
) -> tuple[list[Correlation], int]:
    """Return the strongest correlation per signal and cycle, descending, and the observation count."""
    correlations = []
    for group in batched(observations, _ROWS_PER_PRODUCT, strict=False):
        rows = np.array([observation.values for observation in group], np.float32)
        rows -= rows.mean(axis=1, keepdims=True)
        scores = 2 * np.abs(rows @ predictors) / np.linalg.norm(rows, axis=1, keepdims=True)
        correlations += [
            Correlation(signal, cycle, names[row.argmax()], float(row.max()))
            for (signal, cycle, _), row in zip(group, scores, strict=True)
        ]
    strongest: dict[tuple[str, int], Correlation] = {}
    for item in sorted(correlations, key=lambda item: -item.score):
        strongest.setdefault((item.signal, item.cycle), item)
    return list(strongest.values()), len(correlations)
