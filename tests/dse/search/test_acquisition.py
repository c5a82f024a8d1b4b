from dataclasses import replace

from dse.search.acquisition import select_for_front, select_for_goal
from dse.study.goal import Goal
from tests.support.results import build_synthetic_record

GOAL = Goal().apply_overrides({"min_rate": "1000/s"})
AREAS_AND_CYCLES = [(50, 200_000), (70, 102_000), (80, 90_000), (90, 95_000), (400, 10_000)]


def build_cores(indices):
    return {index: build_synthetic_record("32x32", *AREAS_AND_CYCLES[index], 100) for index in indices}


def select_next_core(built, goal=GOAL):
    expected = build_cores(index for index in range(len(AREAS_AND_CYCLES)) if index not in built)
    optimistic = {
        index: replace(core, metrics={**core.metrics, "rate_per_s": core.metrics["rate_per_s"] * 1.05})
        for index, core in expected.items()
    }
    return select_for_goal(goal, build_cores(built), expected, optimistic)


def test_goal_acquisition_selects_expected_best_then_optimistic_best_then_stops():
    assert [select_next_core(built) for built in ([], [2], [2, 1])] == [2, 1, None]


def test_infeasible_goal_builds_only_least_violating_core():
    goal = Goal().apply_overrides({"min_rate": "1e6/s"})
    assert [select_next_core(built, goal) for built in ([], [4])] == [4, None]


def test_front_acquisition_maximizes_hypervolume_and_skips_dominated_cores():
    assert select_for_front(GOAL, build_cores([2]), build_cores([0, 1, 3, 4])) == 4
    assert select_for_front(GOAL, build_cores([2]), build_cores([3])) is None


def test_front_acquisition_has_energy_as_third_objective_if_goal_names_it():
    known, expected = (
        {index: replace(core, metrics={**core.metrics, "energy_nj": energy}) for index, core in cores.items()}
        for cores, energy in ((build_cores([2]), 900), (build_cores([3]), 500))
    )
    assert select_for_front(GOAL, known, expected) is None
    assert select_for_front(GOAL.apply_overrides({"max_energy": "1 uJ"}), known, expected) == 3


def test_front_acquisition_values_rate_of_several_cores():
    one_core = build_cores([2])[2]
    scaled = {key: 4 * one_core.metrics[key] for key in ("area_kge", "rate_per_s")}
    four_cores = replace(one_core, metrics={**one_core.metrics, **scaled})
    assert select_for_front(GOAL, {0: one_core}, {1: four_cores}) == 1
