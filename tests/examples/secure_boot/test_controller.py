"""The controller between a scripted flash and a scripted engine, both of which stall at random."""

import random

import pytest
from amaranth.sim import Simulator

from examples.secure_boot.controller import BootController

HEADER, ACCEPT, REJECT = 0x0100_0000, 0x5AC3_96E1, 0xA53C_691E
FIELD_BYTES, MAX_IMAGE_BYTES = 4, 21
BODY = bytes(range(1, 61))


def run_controller(length, response):
    """Return the packets that the controller sends for `length` and `BODY`, and its decision."""
    dut, rng = BootController(FIELD_BYTES, MAX_IMAGE_BYTES), random.Random(length)
    flash, packets, decisions = length.to_bytes(4, "little") + BODY, [b""], []

    async def drive_ports(sim):
        flash_index = response_index = 0
        for _ in range(100):
            has_response = len(packets) > 1 and response_index < len(response) and rng.random() < 0.5
            sim.set(dut.flash_words.payload, int.from_bytes(flash[flash_index:][:4], "little"))
            sim.set(dut.flash_words.valid, rng.random() < 0.6)
            sim.set(dut.s_axis_tready, rng.random() < 0.6)
            sim.set(dut.m_axis_tvalid, has_response)
            sim.set(dut.m_axis_tdata, response[response_index] if has_response else ACCEPT)
            sim.set(dut.m_axis_tlast, not has_response or response_index == len(response) - 1)
            flash_index += 4 * sim.get(dut.flash_words.valid & dut.flash_words.ready)
            response_index += sim.get(dut.m_axis_tvalid & dut.m_axis_tready)
            if sim.get(dut.s_axis_tvalid & dut.s_axis_tready):
                word, keep = sim.get(dut.s_axis_tdata).to_bytes(4, "little"), sim.get(dut.s_axis_tkeep)
                packets[-1] += bytes(byte for index, byte in enumerate(word) if keep >> index & 1)
                packets.extend([b""] * sim.get(dut.s_axis_tlast))
            decisions.append((sim.get(dut.is_accepted), sim.get(dut.is_rejected)))
            await sim.tick()
        assert not sim.get(dut.is_reading)

    simulator = Simulator(dut)
    simulator.add_clock(1e-6)
    simulator.add_testbench(drive_ports)
    simulator.run()
    assert decisions == sorted(decisions)
    assert set(decisions) == {(0, 0), decisions[-1]}
    return [packet for packet in packets if packet], {(1, 0): "accepted", (0, 1): "rejected"}[decisions[-1]]


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5, MAX_IMAGE_BYTES])
def test_request_is_a_message_of_the_stored_length(length):
    expected_request = b"\0\0\0\x01" + BODY[: 2 * FIELD_BYTES + length]
    assert run_controller(length, [HEADER, ACCEPT]) == ([expected_request], "accepted")


@pytest.mark.parametrize("length", [0, MAX_IMAGE_BYTES + 1, 2**8 + 1, 2**31 + 1, 2**32 - 1])
def test_length_out_of_bounds_is_rejected_without_a_request(length):
    assert run_controller(length, [HEADER, ACCEPT]) == ([], "rejected")


@pytest.mark.parametrize(
    "response",
    [[HEADER, REJECT], [HEADER, 0], [HEADER, ACCEPT ^ 2**31], [0, ACCEPT], [HEADER], [HEADER, ACCEPT, 0]],
)
def test_any_other_response_is_rejected(response):
    assert run_controller(5, response)[1] == "rejected"
