"""The commands and their flags. Each imports its dependencies when it runs, so that `--help` is fast."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import dse

app = typer.Typer(
    help="Design-space exploration for ECDSA hardware: from a study file to a verified Verilog core.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
)

StudyFile = Annotated[Path, Argument(metavar="STUDY", help="A study, as a TOML file.")]
DesignFile = Annotated[Path, Argument(metavar="DESIGN", help="A study with one value for each key.")]
ResultsFile = Annotated[Path, Argument(metavar="RESULTS", help="A results.csv, or its directory.")]
OutputDirectoryOption = Annotated[Path, Option("--out", metavar="DIR", help="The output directory.")]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a key, as in --set curve=P-384.")
]
Jobs = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Concurrent jobs. [default: the CPUs available, within memory limits]"),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the jobs on the Dask cluster at this address.")
]
AsJson = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Force = Annotated[bool, Option("--force", help="Replace files that were changed or not written by dse.")]
Filters = Annotated[
    list[str] | None,
    Option("--where", metavar="KEY=VALUE", help="Keep only matching rows, as in kind=multiplier."),
]
Mixed = Annotated[bool, Option("--mixed", help="Compare rows of different curves, targets or tool versions.")]


def _parse_overrides(assignments: list[str] | None) -> dict[str, Any]:
    from dse.study.parser import parse_assignments

    return parse_assignments(assignments or ())


def _protect_study_file(study: Path, out: Path) -> None:
    """Keep the file `study` from being replaced. The API receives only the study that was loaded from it."""
    from dse.api.study_output import StudyOutput
    from dse.runtime.outputs import protect_inputs

    protect_inputs([study], StudyOutput(out).paths)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"ecdsa-dse {version('ecdsa-dse')}")
        raise typer.Exit


@app.callback()
def _accept_global_options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command("init")
def init_study(
    path: Annotated[Path, Argument(metavar="[FILE]")] = Path("study.toml"), force: Force = False
) -> None:
    """Write a commented study.toml that runs offline without edits."""
    written = dse.write_default_study(path, force=force)
    print(f"Wrote {written}. Next: dse explore {written} --out out")


@app.command("explore")
def explore_study(
    study: StudyFile,
    out: OutputDirectoryOption = Path("out"),
    assignments: Assignments = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Measure blocks, predict cores, build the best, choose, check and export."""
    from dse.cli import output

    loaded = dse.load_study(study, _parse_overrides(assignments))
    _protect_study_file(study, out)
    results, choice = dse.explore(loaded, out, force=force, jobs=jobs, scheduler=scheduler, progress=True)
    output.print_exploration(results, choice, out, as_json)
    raise typer.Exit(0 if choice.row else 1)


@app.command("sweep")
def sweep_study(
    study: StudyFile,
    out: OutputDirectoryOption = Path("out"),
    assignments: Assignments = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the points, and which are cached.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Measure every point of a study into results.csv."""
    from dse.api.sweep import is_sweep_successful, list_points
    from dse.cli import output

    loaded = dse.load_study(study, _parse_overrides(assignments))
    if dry_run:
        output.print_dry_run(list_points(loaded), as_json)
        return
    _protect_study_file(study, out)
    results = dse.sweep(loaded, out, force=force, jobs=jobs, scheduler=scheduler, progress=True)
    output.print_sweep(results, out, as_json)
    raise typer.Exit(0 if is_sweep_successful(results) else 1)


@app.command("choose")
def choose_design(
    results: ResultsFile,
    out: Annotated[Path, Option(metavar="FILE", help="The design file to write.")] = Path("chosen.toml"),
    min_rate: Annotated[str | None, Option(metavar="RATE", help="Minimum mean rate, as in 1000/s.")] = None,
    max_latency: Annotated[
        str | None, Option(metavar="TIME", help="Maximum worst-case latency, as in 3ms.")
    ] = None,
    max_area: Annotated[
        str | None, Option(metavar="AREA", help="Maximum area, as in 100kGE or 0.1mm2.")
    ] = None,
    max_energy: Annotated[
        str | None, Option(metavar="ENERGY", help="Maximum energy of a verification, as in 5uJ.")
    ] = None,
    max_power: Annotated[str | None, Option(metavar="POWER", help="Maximum mean power, as in 20mW.")] = None,
    minimize: Annotated[
        str | None, Option(metavar="METRIC", help="The metric to minimize, as in area, latency or energy.")
    ] = None,
    maximize: Annotated[
        str | None, Option(metavar="METRIC", help="The metric to maximize, as in rate.")
    ] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any key of [choose], as in max_dsps=4.")
    ] = None,
    where: Filters = None,
    mixed: Mixed = False,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Apply other constraints to existing results, and write a design file.

    Omitted keys keep their values from the study that produced the results. The value none removes a
    constraint.
    """
    from dse.cli import output
    from dse.results.csv_file import RESULTS_FILE
    from dse.runtime.outputs import protect_inputs

    protect_inputs([results, results / RESULTS_FILE], [out])
    flags = {"min_rate": min_rate, "max_latency": max_latency, "max_area": max_area}
    flags |= {"max_energy": max_energy, "max_power": max_power}
    goal = {
        key: value for key, value in {**flags, "minimize": minimize, "maximize": maximize}.items() if value
    }
    goal |= {key.removeprefix("choose."): value for key, value in _parse_overrides(assignments).items()}
    choice = dse.choose(dse.read_results(results, _parse_overrides(where)), goal, mixed=mixed)
    written = choice.write(out, force=force) if choice.row else None
    output.print_choice(choice, written, as_json)
    raise typer.Exit(0 if choice.row else 1)


@app.command("measure")
def measure_design(
    design: DesignFile,
    assignments: Assignments = None,
    netlist: Annotated[Path | None, Option(metavar="FILE", help="Write the mapped netlist.")] = None,
    saif: Annotated[
        Path | None, Option(metavar="FILE", help="Write the netlist's switching activity.")
    ] = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Measure one design, with breakdowns of its area, cycles, critical path and energy."""
    from dse.cli import output
    from dse.runtime.outputs import protect_inputs

    loaded = dse.load_design(design, _parse_overrides(assignments))
    protect_inputs([design], [path for path in (netlist, saif) if path])
    row = dse.measure(loaded, netlist=netlist, saif=saif, force=force, jobs=jobs, progress=True)
    output.print_measurement(row, as_json)
    raise typer.Exit(0 if row["status"] == "ok" else 1)


@app.command("check")
def check_design(
    design: DesignFile,
    assignments: Assignments = None,
    vectors: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Wycheproof, CAVP or ACVP vectors. May be repeated.")
    ] = None,
    random: Annotated[
        int, Option(min=0, metavar="N", help="Simulate N random signatures, half of them corrupted.")
    ] = 0,
    simulator: Annotated[str, Option(metavar="NAME", help="cxxrtl or verilator.")] = "cxxrtl",
    equivalence: Annotated[
        bool, Option("--equivalence", help="Prove the measured netlist equal to the RTL.")
    ] = False,
    netlist: Annotated[
        Path | None, Option(metavar="FILE", help="With --equivalence, check this netlist instead.")
    ] = None,
    faults: Annotated[int, Option(min=0, metavar="N", help="Flip one stored bit in each of N signings.")] = 0,
    leakage: Annotated[
        int, Option(min=0, metavar="N", help="Test N signings for correlations with the secrets' bits.")
    ] = 0,
    seed: Annotated[int, Option(metavar="N", help="The seed of --faults and --leakage.")] = 0,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Simulate a design against built-in, public or random vectors or faults, or prove its netlist."""
    from dse.cli import output

    loaded = dse.load_design(design, _parse_overrides(assignments))
    reports = dse.check(
        loaded,
        vectors=vectors or (),
        random=random,
        simulator=simulator,
        equivalence=equivalence,
        netlist=netlist,
        faults=faults,
        leakage=leakage,
        seed=seed,
        jobs=jobs,
        progress=True,
    )
    output.print_check_reports(reports, as_json)
    raise typer.Exit(0 if all(report.passed for report in reports.values()) else 1)


@app.command("export")
def export_core(
    design: DesignFile,
    out: OutputDirectoryOption = Path("core"),
    name: Annotated[
        str | None,
        Option(
            "--name", metavar="PREFIX", help="A prefix for module names, so that two cores can share a chip."
        ),
    ] = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Measure and check a core, and write it as an IP bundle."""
    from dse.cli import output
    from dse.export.bundle import list_bundle_paths
    from dse.runtime.outputs import protect_inputs

    loaded = dse.load_design(design, _parse_overrides(assignments))
    protect_inputs([design], list_bundle_paths(out))
    row = dse.export_design(loaded, out, name=name, force=force, jobs=jobs, progress=True)
    output.print_export(row, out, as_json)
    raise typer.Exit(0 if row["status"] == "ok" else 1)


@app.command("report")
def regenerate_report(
    results: ResultsFile,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The output directory. [default: that of RESULTS]")
    ] = None,
    where: Filters = None,
    force: Force = False,
) -> None:
    """Regenerate the plots and the HTML report."""
    from dse.report.writer import REPORT_FILES
    from dse.runtime.outputs import protect_inputs

    directory = out or (results if results.is_dir() else results.parent)
    protect_inputs([results], [directory / name for name in REPORT_FILES])
    written = dse.write_report(dse.read_results(results, _parse_overrides(where)), directory, force=force)
    print(f"Wrote {', '.join(map(str, written))}")


@app.command("cache")
def manage_cache(
    prune: Annotated[bool, Option("--prune", help="Remove entries unused for --days.")] = False,
    days: Annotated[
        float, Option(min=0, metavar="N", help="The age limit. With 0, --prune removes everything.")
    ] = 30,
    as_json: AsJson = False,
) -> None:
    """Show the cache's disk usage, and optionally prune it."""
    from dse.cli import output
    from dse.runtime.cache_pruning import measure_usage, prune_cache

    removed = prune_cache(days) if prune else None
    output.print_cache_usage(measure_usage(), removed, as_json)
