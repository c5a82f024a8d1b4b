import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dse
from dse.results.frame import convert_to_frame
from dse.results.pareto import select_tradeoffs
from dse.study.goal import Goal


def build_frame(points, **columns):
    common = {"status": "ok", "kind": "core", **columns}
    return convert_to_frame({**common, "latency_us": time, "area_kge": area} for time, area in points)


@settings(max_examples=40)
@given(st.sets(st.tuples(st.integers(1, 9), st.integers(1, 9))))
def test_front_equals_nondominated_points(points):
    front = dse.pareto_front(build_frame(points))
    nondominated = [p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)]
    assert list(zip(front["latency_us"], front["area_kge"], strict=True)) == sorted(nondominated)


def test_front_is_per_target_over_ok_rows():
    results = build_frame([(1, 1), (2, 2), (3, 3), (4, 4)], target="a")
    results.loc[0, "status"] = "misses its clock"
    results.loc[3, "target"] = "b"
    assert list(dse.pareto_front(results).index) == [1, 3]


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.integers(1, 5)] * 3), min_size=1, unique=True))
def test_front_in_three_objectives_equals_nondominated_points(points):
    results = build_frame(point[:2] for point in points).assign(energy_nj=[point[2] for point in points])
    expected = {
        index
        for index, p in enumerate(points)
        if not any(q != p and all(a <= b for a, b in zip(q, p, strict=True)) for q in points)
    }
    assert set(dse.pareto_front(results, "latency", "area", "energy").index) == expected
    assert set(select_tradeoffs(results, Goal()).index) == expected


def test_front_in_energy_names_cause_of_missing_energy():
    results = build_frame([(1, 1)], energy_note="the library has no leakage power for the cell INV")
    with pytest.raises(dse.InputError, match=r"no energy_nj \(the library has no leakage power"):
        dse.pareto_front(results, z="energy")
    assert len(select_tradeoffs(results, Goal())) == 1


def test_tradeoffs_keep_engine_with_more_cores_unless_latency_is_minimized():
    results = build_frame([(100, 50), (100, 200), (100, 210)]).assign(rate_per_s=[1e4, 4e4, 3e4])
    assert set(select_tradeoffs(results, Goal()).index) == {0, 1}
    assert set(select_tradeoffs(results, Goal(objective="latency_us")).index) == {0}
