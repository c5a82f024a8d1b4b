"""Fault and leakage campaigns, run in batches on the executor."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from dse.evaluation.evaluator import Evaluator
from dse.evaluation.jobs import read_rtl
from dse.rtl.source import CORE_MODULE
from dse.runtime.cache import create_temporary_directory
from dse.study.hardware import CoreHardware
from dse.verification.campaigns.correlations import LeakageReport, analyze_traces
from dse.verification.campaigns.faults import FaultReport, run_fault_batch, summarize_faults
from dse.verification.campaigns.signer import SimulatedSigner, build_signer
from dse.verification.campaigns.traces import record_traces

#: Signings per job. It does not depend on the number of workers, so neither does a campaign's outcome.
_BATCH_SIZE = 250


def run_campaigns(
    evaluator: Evaluator, hardware: CoreHardware, fault_count: int, leakage_count: int, seed: int
) -> dict[str, FaultReport | LeakageReport]:
    """Return the reports "faults" of `fault_count` signings and "leakage" of `leakage_count`, unless 0."""

    def run_job[T](job: Callable[..., T], *arguments: object) -> T:
        with create_temporary_directory() as directory:
            return evaluator.runner.executor.run_job(directory, job, *arguments)

    def compile_signer(core: CoreHardware) -> SimulatedSigner:
        return run_job(_build_signer, core, evaluator.elaborate_hardware(core))

    def run_batches[T](title: str, job: Callable[[SimulatedSigner, int, str], T], count: int) -> list[T]:
        def run_batch(start: int) -> T:
            return run_job(job, signer, min(_BATCH_SIZE, count - start), f"{seed} {start}")

        return evaluator.runner.run_tasks(title, run_batch, range(0, count, _BATCH_SIZE))

    (signer,) = evaluator.runner.run_tasks("Compiling", compile_signer, [hardware])
    reports: dict[str, FaultReport | LeakageReport] = {}
    if fault_count:
        outcomes = run_batches("Injecting faults", run_fault_batch, fault_count)
        reports["faults"] = summarize_faults(outcomes, signer.curve.n)
    if leakage_count:
        traces = run_batches("Recording traces", record_traces, leakage_count)
        reports["leakage"] = analyze_traces(traces, signer.curve.n.bit_length())
    return reports


def _build_signer(hardware: CoreHardware, rtl_directory: Path) -> SimulatedSigner:
    return build_signer(hardware.plan, replace(read_rtl(rtl_directory, hardware), top=CORE_MODULE))
