"""The cached steps of a measurement: elaboration, simulation, profiling, synthesis and energy."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from dse.errors import InputError
from dse.evaluation import jobs
from dse.evaluation.energy import EnergyReport, estimate_energy
from dse.evaluation.profiling import Profile
from dse.evaluation.target_loader import TargetLoader
from dse.flows.target import Implementation
from dse.rtl.source import Rtl
from dse.runtime.cache import (
    CacheEntry,
    compute_digest,
    compute_source_digest,
    create_temporary_directory,
    lock_cache,
)
from dse.runtime.dask_executor import DaskExecutor
from dse.runtime.executor import TaskRunner
from dse.runtime.local_executor import LocalExecutor
from dse.study.design import Design
from dse.study.hardware import CoreHardware, HardwareConfig
from dse.verification.checks import CheckReport
from dse.verification.equivalence.checker import EquivalenceReport
from dse.verification.simulation.build import SimulatorName
from models.errors import Impossible


class Evaluator:
    """Returns each step's result from the cache, or else computes it on the executor of `runner`."""

    def __init__(self, runner: TaskRunner, targets: TargetLoader) -> None:
        self.runner = runner
        self.targets = targets

    def elaborate_hardware(self, hardware: HardwareConfig) -> Path:
        """Elaborate `hardware`, and return the cache directory that holds its Verilog."""
        self._compute_rtl_digest(hardware)
        return _make_cache_entry(hardware, "rtl", str).directory

    def load_rtl(self, hardware: HardwareConfig) -> Rtl:
        return jobs.read_rtl(self.elaborate_hardware(hardware), hardware)

    def check_hardware(self, hardware: HardwareConfig, simulator: SimulatorName = "cxxrtl") -> CheckReport:
        """Simulate `hardware` on the built-in vectors, after its user-defined units on extreme operands."""
        units = hardware.list_units() if isinstance(hardware, CoreHardware) and hardware.extensions else []
        for unit in units:
            if unit.extensions and not (report := self.check_hardware(unit, simulator)).passed:
                failures = tuple(f"its {unit.kind}: {failure}" for failure in report.failures)
                return replace(report, failures=failures)
        entry = _make_cache_entry(hardware, "checks", CheckReport, simulator)
        return self._run_cached(
            entry, jobs.simulate_rtl, hardware, self.elaborate_hardware(hardware), simulator
        )

    def profile_hardware(self, hardware: HardwareConfig, input_count: int) -> Profile:
        """Return the cycle counts over `input_count` seeded inputs. A core's come from its microcode."""
        if isinstance(hardware, CoreHardware):
            entry = _make_cache_entry(hardware.drop_wrapper(), "profiles", Profile, input_count)
            return self._run_cached(entry, jobs.profile_core, hardware, input_count)
        if hardware.kind != "inverter":
            return Profile(hardware.plan.latency, hardware.plan.latency)
        entry = _make_cache_entry(hardware, "profiles", Profile, input_count)
        rtl_directory = self.elaborate_hardware(hardware)
        return self._run_cached(entry, jobs.profile_inverter, hardware, rtl_directory, input_count)

    def profile_stream(self, hardware: CoreHardware, profile: Profile) -> Profile:
        """Return `profile`, which is that of one core of `hardware`, with the engine's sustained cycles."""
        entry = _make_cache_entry(hardware, "profiles", Profile, "stream", profile.cycles_mean)
        return self._run_cached(
            entry, jobs.profile_stream, hardware, self.elaborate_hardware(hardware), profile
        )

    def generate_testbench_vectors(self, hardware: CoreHardware) -> str:
        return self._run_cached(
            _make_cache_entry(hardware, "vectors", str), jobs.generate_testbench_vectors, hardware
        )

    def synthesize_design(self, design: Design, recipe: str) -> Implementation:
        """Synthesize `design` with `recipe`, and return the metrics of the netlist."""
        entry = self.make_netlist_entry(design, recipe)
        rtl_directory = self.elaborate_hardware(design.hardware)
        target = self.targets.load_target(design)
        return self._run_cached(entry, jobs.synthesize_rtl, design.hardware, rtl_directory, target, recipe)

    def estimate_energy(self, design: Design, recipe: str, profile: Profile) -> EnergyReport:
        """Return the energy, for any clock, of the netlist that `synthesize_design` made with `recipe`."""
        directories = (
            self.elaborate_hardware(design.hardware),
            self.make_netlist_entry(design, recipe).directory,
        )
        arguments = design.hardware, *directories, self.targets.load_target(design), profile
        return self._run_cached(self.make_energy_entry(design, recipe), estimate_energy, *arguments)

    def make_energy_entry(self, design: Design, recipe: str) -> CacheEntry[EnergyReport]:
        netlist_key = self.make_netlist_entry(design, recipe).key
        return _make_cache_entry(design.hardware, "energies", EnergyReport, netlist_key)

    def check_netlist(self, design: Design, netlist: str) -> EquivalenceReport:
        """Compare the Verilog text `netlist` with the RTL of `design`, whose target must be a cell library.

        The report is not cached, because the cones that are proved within the timeout depend on the machine.
        """
        rtl_directory, target = self.elaborate_hardware(design.hardware), self.targets.load_target(design)
        with create_temporary_directory() as directory:
            return self.runner.executor.run_job(
                directory, jobs.check_netlist, directory, design.hardware, rtl_directory, target, netlist
            )

    def make_netlist_entry(self, design: Design, recipe: str) -> CacheEntry[Implementation]:
        """Return an entry keyed on the RTL, which survives toolkit edits that do not change the RTL."""
        key = compute_digest(
            self._compute_rtl_digest(design.hardware), self.targets.get_fingerprint(design), recipe
        )
        return CacheEntry("netlists", key, Implementation)

    def is_cached(self, design: Design) -> bool:
        """Return whether measuring `design` would need no check of its RTL and no synthesis."""
        if _make_cache_entry(design.hardware, "checks", CheckReport, "cxxrtl").read_result() is None:
            return False
        if _make_cache_entry(design.hardware, "rtl", str).read_result() is None:
            return False
        return None not in self.run_recipes(
            design, lambda recipe: self.make_netlist_entry(design, recipe).read_result()
        )

    def run_recipes(
        self, design: Design, run_recipe: Callable[[str], Implementation | None]
    ) -> Iterable[Implementation | None]:
        """Yield `run_recipe(recipe)` for each recipe that `design`'s clock needs, up to the first None."""
        results: list[Implementation] = []
        while recipe := self.targets.load_target(design).choose_next_recipe(design.period_ns, results):
            yield (result := run_recipe(recipe))
            if result is None:
                return
            results.append(result)

    def _compute_rtl_digest(self, hardware: HardwareConfig) -> str:
        return self._run_cached(_make_cache_entry(hardware, "rtl", str), jobs.write_rtl, hardware)

    def _run_cached[T](self, entry: CacheEntry[T], job: Callable[..., T], *arguments: object) -> T:
        """Return the result in `entry`, computed on a miss by `job(entry's directory, *arguments)`."""
        # Unlike a tool failure, `Impossible` is deterministic, so it is cached too.
        reason_entry = CacheEntry("impossible", entry.key, str)
        if reason := reason_entry.read_result():
            raise Impossible(reason)
        executor = self.runner.executor
        try:
            return entry.get_or_compute(
                lambda directory: executor.run_job(directory, job, directory, *arguments)
            )
        except Impossible as error:
            message = str(error)
        raise Impossible(reason_entry.get_or_compute(lambda _: message))


@contextmanager
def open_evaluator(
    jobs: int | None = None, progress: bool = False, scheduler: str | None = None
) -> Iterator[Evaluator]:
    """Yield an `Evaluator` that runs at most `jobs` jobs at a time, locally or on the cluster at `scheduler`.

    `progress` enables progress bars. The cache cannot be pruned during the block, and its exit ends all jobs.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    with lock_cache(), closing(DaskExecutor(scheduler) if scheduler else LocalExecutor(jobs)) as executor:
        yield Evaluator(TaskRunner(executor, jobs or executor.worker_count, progress), TargetLoader())


def _make_cache_entry[T](
    hardware: HardwareConfig, namespace: str, result_type: type[T], *parameters: object
) -> CacheEntry[T]:
    """Return the entry of a result that depends only on `hardware`, `parameters` and the toolkit's source."""
    return CacheEntry(namespace, compute_digest(compute_source_digest(), hardware, *parameters), result_type)
