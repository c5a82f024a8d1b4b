import pytest

from tests.support.power import measure_netlist


@pytest.fixture(name="toy_core", scope="session")
def measure_toy_core():
    return measure_netlist({"curve": "toy-8", "clock": "250 MHz"})


@pytest.fixture(name="toy_multiplier", scope="session")
def measure_toy_multiplier():
    return measure_netlist(
        {"kind": "multiplier", "curve": "toy-8", "clock": "250 MHz", "multiplier.word": "4x4"}
    )
