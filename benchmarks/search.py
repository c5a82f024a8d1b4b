"""Measure the search: its prediction errors on unseen cores, and its Pareto front against the true one.

python -m benchmarks.search [accuracy] [energy] [engines] [fronts]
"""

import argparse
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import moocore
import numpy as np
import pandas as pd

import dse
from benchmarks.catalog import RESULTS_DIRECTORY, ROOT
from dse.evaluation.evaluator import Evaluator, open_evaluator
from dse.evaluation.measurement import measure_designs
from dse.results.csv_file import format_csv
from dse.results.frame import build_results_frame
from dse.results.record import ResultRecord, ResultSource
from dse.runtime.files import write_atomically
from dse.search.loop import build_predictor, run_build_rounds, search_cores
from dse.study.parser import SearchBudget

OUTPUT_DIRECTORY = RESULTS_DIRECTORY / "search"
SEED = 2027
UNSEEN_CORE_COUNT = 20
RANDOM_SEARCH_COUNT = 1000
UNSEEN_ENERGY_CORE_COUNT = 12
#: The cores of configs/default.toml to which the energy model's coefficients were fitted, at any clock.
FITTED_CORES = (
    {"multiplier.word": "33x33", "core.window": 2, "core.base_window": 4},
    {"multiplier.word": "24x24", "core.window": 3, "core.base_window": 6},
    {"multiplier.architecture": "interleaved", "multiplier.word": "32x64", "core.method": "jsf"},
    {"multiplier.architecture": "multiply-then-reduce", "multiplier.word": "32x32", "core.method": "wnaf"},
)
_TOY_CORE = {
    "curve": "toy-18-3mod4",
    "target": "nangate45",
    "clock": "250 MHz",
    "multiplier.architecture": "word-serial",
    "multiplier.word": "8x8",
}
#: By name, the keys that each design of the `engines` benchmark sets in `_TOY_CORE`.
ENGINE_DESIGNS: Mapping[str, Mapping[str, object]] = {
    "SRAM, APB": {"core.storage": "sram", "bus": "apb"},
    "stream, hash, 3 cores, 2 curves": {
        "curve": "toy-13-3mod4 + toy-18-3mod4",
        "bus": "axi4-stream",
        "engine.cores": 3,
        "engine.hash": True,
    },
    "signer": {"core.signing": True},
}


def measure_accuracy(evaluator: Evaluator) -> None:
    """Explore the full space, and then build a random sample of the cores that were only predicted."""
    records = search_cores(evaluator, dse.load_study(ROOT / "configs/full-space.toml"))
    predictions = random.Random(SEED).sample(
        [record for record in records if record.source is ResultSource.PREDICTED], UNSEEN_CORE_COUNT
    )
    write_atomically(
        OUTPUT_DIRECTORY / "unseen.csv", format_csv(build_predicted_cores(evaluator, predictions))
    )


def measure_energy_accuracy(evaluator: Evaluator) -> None:
    """Explore the default study for least energy, and then build unseen cores of each architecture."""
    study = dse.load_study(ROOT / "configs/default.toml", {"choose.minimize": "energy"})
    predictions = sample_unseen_cores(search_cores(evaluator, study), study)
    results = build_predicted_cores(evaluator, predictions)
    write_atomically(OUTPUT_DIRECTORY / "unseen-energy.csv", format_csv(results))


def sample_unseen_cores(records: Sequence[ResultRecord], study: dse.Study) -> list[ResultRecord]:
    """Return a seeded sample of the predictions in `records`, from each multiplier architecture in turn."""
    predictions = {record.design: record for record in records if record.source is ResultSource.PREDICTED}
    groups: dict[object, list[ResultRecord]] = {}
    for design in random.Random(SEED).sample(study.designs, len(study.designs)):
        is_fitted = any(keys.items() <= design.settings.items() for keys in FITTED_CORES)
        if design in predictions and predictions[design].is_ok and not is_fitted:
            groups.setdefault(design.settings["multiplier.architecture"], []).append(predictions[design])
    return list(chain(*zip(*groups.values(), strict=False)))[:UNSEEN_ENERGY_CORE_COUNT]


def measure_engine_accuracy(evaluator: Evaluator) -> None:
    """Predict each of `ENGINE_DESIGNS` from its units alone, with no core built, and then build it."""
    predictions = []
    for name, keys in ENGINE_DESIGNS.items():
        _, predictor, _ = build_predictor(evaluator, dse.load_study({**_TOY_CORE, **keys}))
        assert predictor, f"the design {name!r} cannot be predicted"
        predictions.append(predictor.predict_unbuilt({})[0])
    results = build_predicted_cores(evaluator, predictions).assign(study=list(ENGINE_DESIGNS))
    write_atomically(OUTPUT_DIRECTORY / "engines.csv", format_csv(results))


def build_predicted_cores(evaluator: Evaluator, predictions: Sequence[ResultRecord]) -> pd.DataFrame:
    """Return the measurement of each core of `predictions`, with that prediction beside it."""
    measurements = measure_designs(evaluator, "Building unseen cores", [each.design for each in predictions])
    return build_results_frame(
        replace(measurement, predicted_metrics=prediction.metrics)
        for measurement, prediction in zip(measurements, predictions, strict=True)
    )


def compute_log_points(records: Sequence[ResultRecord]) -> np.ndarray:
    """Return (log area, log latency) for each of `records` that is `ok`."""
    metrics = [record.metrics for record in records if record.is_ok]
    return np.log([(values["area_kge"], values["latency_us"]) for values in metrics])


def measure_fronts(evaluator: Evaluator) -> None:
    """Build every core of a space, and then search it with a quarter of the builds, guided and at random."""
    study = dse.load_study(ROOT / "configs/exhaustive.toml")
    records = measure_designs(evaluator, "Building every core", study.designs)
    build_count, rng = len(records) // 4, random.Random(SEED)
    _, predictor, _ = build_predictor(evaluator, study)
    assert predictor, "no core of configs/exhaustive.toml can be predicted"
    study = replace(study, search=SearchBudget(builds=1, front=build_count - 1))
    guided = [
        record
        for record in run_build_rounds(predictor, study, partial(measure_designs, evaluator))
        if record.source is ResultSource.MEASURED
    ]
    nadir = moocore.filter_dominated(compute_log_points(records)).max(axis=0)
    true_hypervolume = moocore.hypervolume(compute_log_points(records), ref=nadir)

    def compute_share(subset: Sequence[ResultRecord]) -> float:
        return moocore.hypervolume(compute_log_points(subset), ref=nadir) / true_hypervolume

    random_shares = [compute_share(rng.sample(records, build_count)) for _ in range(RANDOM_SEARCH_COUNT)]
    rows = [
        ("every core", len(records), 1),
        ("guided", len(guided), compute_share(guided)),
        (f"at random, the mean of {RANDOM_SEARCH_COUNT:,}", build_count, np.mean(random_shares)),
        (f"at random, the best of {RANDOM_SEARCH_COUNT:,}", build_count, max(random_shares)),
    ]
    table = pd.DataFrame(rows, columns=["search", "builds", "share"]).round(4)
    write_atomically(OUTPUT_DIRECTORY / "fronts.csv", table.to_csv(index=False))


def main() -> None:
    benchmarks = {
        "accuracy": measure_accuracy,
        "energy": measure_energy_accuracy,
        "engines": measure_engine_accuracy,
        "fronts": measure_fronts,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", choices=benchmarks)
    parser.add_argument("--jobs", type=int, metavar="N", help="the number of concurrent jobs")
    arguments = parser.parse_args()
    with open_evaluator(arguments.jobs, progress=True) as evaluator:
        for name in arguments.names or benchmarks:
            benchmarks[name](evaluator)


if __name__ == "__main__":
    main()
