"""Checks of RTL against expected results and against the cycle counts of its plan."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from dse.rtl.source import Rtl
from dse.verification.leakage import find_leaks
from dse.verification.simulation.build import SimulatorName
from dse.verification.simulation.hash_unit import generate_messages, run_hash_unit
from dse.verification.simulation.run import CoreResult, ProtocolViolation, run_core, run_unit
from dse.verification.vectors.nonce_rejections import group_by_rejections
from dse.verification.vectors.operands import generate_operand_pairs
from dse.verification.vectors.signatures import Vector
from dse.verification.vectors.suite import apply_required_key, build_core_suite
from generators.plan.core_plan import CorePlan
from generators.plan.unit_plan import UnitPlan
from generators.units.sha2 import Sha2Config
from models.ir.interface import OperationRequest, get_curve_index
from models.ir.interpreter import KeyCacheState
from models.programs.operations import MSG_HASH, SECRET_PORTS, get_output_port

#: A unit gets as many operand pairs as take about this many cycles, within these limits.
_UNIT_CYCLE_BUDGET, _MIN_OPERAND_PAIRS, _MAX_OPERAND_PAIRS = 400_000, 120, 5000

#: A vector that the host does not reject, with its request.
type _RunnableCase = tuple[Vector, OperationRequest]


@dataclass(frozen=True)
class CheckReport:
    """The outcome of a check. Each of `failures` is one line that names its case."""

    #: The number of cases that were simulated.
    simulated: int
    failures: tuple[str, ...]
    #: The number of cases that are malformed or do not fit the ports, and so never reach a core.
    rejected_by_host: int = 0
    #: The cycle count of the longest operation.
    longest: int = 0
    #: The number of cases in a vector file that cannot be run, by reason.
    skipped: dict[str, int] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return not self.failures


def check_core(
    plan: CorePlan,
    rtl: Rtl,
    vectors: Sequence[Vector] | None = None,
    *,
    simulator: SimulatorName = "cxxrtl",
    stress_seed: int | None = None,
    jobs: int = 1,
    cycle_check_count: int = 16,
    models: Sequence[Path] = (),
) -> CheckReport:
    """Check results, the port protocol and `plan.cycles_worst` on `vectors`, by default the built-in suite.

    The cycles of `cycle_check_count` vectors are also compared with the plan's, and operations on secrets
    are checked for leaks. With a `stress_seed` the testbench stalls the core, and both checks are omitted.
    """
    vectors = (
        build_core_suite(plan)
        if vectors is None
        else apply_required_key(vectors, plan.program_config.required_key)
    )
    cases = [(vector, vector.inputs) for vector in vectors if vector.inputs]
    rejected = [vector for vector in vectors if not vector.inputs]
    failures = [f"{vector.name}: valid, but rejected by the host" for vector in rejected if vector.valid]
    try:
        results = run_core(
            rtl,
            plan.interface,
            [request for _, request in cases],
            max_cycles=plan.cycles_worst,
            simulator=simulator,
            stress_seed=stress_seed,
            jobs=1 if plan.program_config.known_keys else jobs,
            models=models,
        )
    except ProtocolViolation as violation:
        return CheckReport(
            0, (f"{cases[violation.index][0].name}: {violation.rule}", *failures), len(rejected)
        )

    failures += _compare_results(plan, cases, results)
    if stress_seed is None:
        failures += _compare_cycles(plan, cases, results, cycle_check_count)
        if simulator == "cxxrtl":
            failures += _check_secret_operations(plan, rtl, cases)
    max_cycles = max((result.cycles for result in results), default=0)
    return CheckReport(len(results), tuple(failures), len(rejected), max_cycles)


def check_unit(
    plan: UnitPlan,
    rtl: Rtl,
    *,
    count: int | None = None,
    seed: int = 0,
    simulator: SimulatorName = "cxxrtl",
    models: Sequence[Path] = (),
) -> CheckReport:
    """Check a multiplier's or an inverter's results, range and latency, on about `count` operand pairs."""
    is_inverter = plan.kind == "inverter"
    budgeted_count = _UNIT_CYCLE_BUDGET // (plan.latency if is_inverter else plan.interval)
    count = count or min(max(budgeted_count, _MIN_OPERAND_PAIRS), _MAX_OPERAND_PAIRS)
    pairs = generate_operand_pairs(plan.modulus, plan.operand_bound, count, seed)
    operands = [(a, b) for a, b in pairs if b % plan.modulus or not is_inverter]
    try:
        results = run_unit(
            rtl,
            operands,
            bits=plan.operand_bound.bit_length(),
            interval=None if is_inverter else plan.interval,
            max_cycles=plan.latency,
            simulator=simulator,
            models=models,
        )
    except ProtocolViolation as violation:
        return CheckReport(0, (f"{_format_operands(*operands[violation.index])}: {violation.rule}",))

    failures = []
    for (a, b), (value, _) in zip(operands, results, strict=True):
        if value % plan.modulus != (expected := plan.compute_expected_result(a, b)):
            failures.append(f"{_format_operands(a, b)}: the result is {value:#x}, not {expected:#x}")
        elif value >= plan.bound:
            failures.append(f"{_format_operands(a, b)}: the result {value:#x} is not below {plan.bound:#x}")
    return CheckReport(len(results), tuple(failures), longest=max(result.cycles for result in results))


def check_hash_unit(config: Sha2Config, rtl: Rtl, simulator: SimulatorName = "cxxrtl") -> CheckReport:
    """Check a SHA-2 unit's digests and cycles at every padding boundary, and its digests under stress."""
    messages = generate_messages(config)
    try:
        results = run_hash_unit(rtl, config, messages, simulator=simulator)
        stressed_results = run_hash_unit(rtl, config, messages, simulator=simulator, stress_seed=0)
    except ProtocolViolation as violation:
        return CheckReport(0, (f"{messages[violation.index]}: {violation.rule}",))
    failures = []
    for message, result, stressed in zip(messages, results, stressed_results, strict=True):
        expected = message.compute_digest()
        failures += [
            f"{message}: the digest is {digest:#x}, not {expected:#x}"
            for digest in {result.result, stressed.result} - {expected}
        ]
        if result.cycles != (cycles := config.count_cycles(message.algorithm, len(message.content))):
            failures.append(f"{message}: {result.cycles} cycles in the RTL, but {cycles} in the model")
    return CheckReport(len(results), tuple(failures), longest=max(result.cycles for result in results))


def _compare_results(
    plan: CorePlan, cases: Sequence[_RunnableCase], results: Sequence[CoreResult]
) -> Iterator[str]:
    """Yield a failure for each of `results` whose verdict or outputs differ from its vector's."""
    for ((name, _, valid, output), request), result in zip(cases, results, strict=True):
        port = get_output_port(request)
        expected = {port: plan.interface.pack_port(port, output)} if port and valid else {}
        if result.verdict != valid:
            yield f"{name}: {'valid, but rejected' if valid else 'invalid, but accepted'}"
        elif result.outputs != expected:
            actual_text, expected_text = map(_format_outputs, (result.outputs, expected))
            yield f"{name}: the outputs are {actual_text}, not {expected_text}"


def _compare_cycles(
    plan: CorePlan, cases: Sequence[_RunnableCase], results: Sequence[CoreResult], count: int
) -> Iterator[str]:
    """Compare `count` of `results`, from the longest to the shortest, with the emulator's cycles."""
    indices: Sequence[int] = range(len(results))
    if plan.program_config.known_keys:
        # With a key cache, cycles depend on all earlier operations, so the first vectors are compared.
        indices = indices[:count]
    else:
        indices = _sample_evenly(sorted(indices, key=lambda index: -results[index].cycles), count)
    key_cache = KeyCacheState()
    for index in indices:
        (vector, request), result = cases[index], results[index]
        emulated = plan.run_microcode(request, key_cache)
        for quantity, actual, expected in (
            ("cycles", result.cycles, emulated.cycles),
            ("cycles after the hash", result.cycles_after_hash, emulated.cycles_after_input[MSG_HASH]),
        ):
            if actual != expected:
                yield f"{vector.name}: {actual} {quantity} in the RTL, but {expected} in the model"
                break


def _check_secret_operations(plan: CorePlan, rtl: Rtl, cases: Sequence[_RunnableCase]) -> Iterator[str]:
    """Yield the leaks among the successful `cases` of each operation with a secret input, by curve."""
    for mode, curve_index in product(plan.interface.modes, range(plan.interface.curve_count)):
        requests = [
            request
            for vector, request in cases
            if vector.valid and mode in request.modes and get_curve_index(request) == curve_index
        ]
        if requests and set(requests[0].port_values) & set(SECRET_PORTS):
            groups = group_by_rejections(plan.curves[curve_index], plan.program_config.nonce, requests)
            yield from (f"{mode}: {leak}" for leak in find_leaks(plan, rtl, max(groups, key=len)))


def _format_outputs(outputs: Mapping[str, int]) -> str:
    return ", ".join(f"{name} = {value:#x}" for name, value in outputs.items()) or "zero"


def _format_operands(a: int, b: int) -> str:
    return f"a = {a:#x}, b = {b:#x}"


def _sample_evenly(items: Sequence[int], count: int) -> Sequence[int]:
    """Return at most `count` of `items`, evenly spaced from the first to the last."""
    if len(items) <= count:
        return items
    return [items[step * (len(items) - 1) // max(1, count - 1)] for step in range(count)]
