"""The host script against the simulated board."""

import json
from collections import Counter, deque
from pathlib import Path

import pytest
from amaranth.sim import Simulator
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

import dse
from examples.ulx3s import host, top
from models.ecc import ecdsa

DIVISOR = 4


class SimulatedSerialPort:
    """pyserial's `read` and `write`, connected to the simulated design's `rx` and `tx`."""

    def __init__(self, design):
        self._bits, self._received = deque(), bytearray()
        self._simulator = Simulator(design)
        self._simulator.add_clock(1e-6)

        async def drive_rx(sim):
            while True:
                sim.set(design.rx, self._bits.popleft() if self._bits else 1)
                await sim.delay(DIVISOR * 1e-6)

        async def sample_tx(sim):
            while True:
                await sim.negedge(design.tx)
                await sim.tick().repeat(DIVISOR // 2)
                bits = [(await sim.tick().sample(design.tx).repeat(DIVISOR))[0] for _ in range(9)]
                self._received.append(sum(bit << index for index, bit in enumerate(bits[:8])))

        for process in (drive_rx, sample_tx):
            self._simulator.add_testbench(process, background=True)
        self._now = 0

    def write(self, data):
        self._bits += [bit for byte in data for bit in (0, *(byte >> index & 1 for index in range(8)), 1)]

    def read(self, size):
        for _ in range(60):
            if len(self._received) < size:
                self._now += 1e-4
                self._simulator.run_until(self._now)
        data, self._received[:size] = bytes(self._received[:size]), b""
        return data


def test_uart_returns_verdicts_and_recovers_from_truncated_request():
    core = dse.Core({"curve": "toy-10", "multiplier.word": "10x10"})
    curve, port = core.design.hardware.curve, SimulatedSerialPort(top.BoardTop(core, DIVISOR))
    key, digest = curve.multiply(77, curve.g), b"\xab\xcd\xef"
    r, s = ecdsa.sign_digest(curve, 77, 0xABCDEF >> 14, 123)

    def verify_signature(r, s):
        return host.verify_signature(port, 10, key, digest, encode_dss_signature(r, s))

    assert [
        verify_signature(r, s),
        verify_signature(r, s + 1),
        verify_signature(r + 2**10, s),
        verify_signature(2**16, s),
    ] == [
        True,
        False,
        False,
        False,
    ]
    port.write(b"cut")
    assert port.read(1) == b""
    assert verify_signature(r, s)


@pytest.mark.slow
def test_bitstream_contains_the_core(tmp_path):
    top.build_bitstream(str(Path(__file__).parents[2] / "configs/cores/boot.toml"), tmp_path)
    # A design that was optimised away gives a bitstream too.
    cells = json.loads((tmp_path / "top.json").read_text())["modules"]["top"]["cells"]
    cell_counts = Counter(cell["type"] for cell in cells.values())
    assert (cell_counts["MULT18X18D"] >= 4, cell_counts["TRELLIS_FF"] > 5 * 256) == (True, True)
    assert (tmp_path / "top.bit").stat().st_size > 100_000
