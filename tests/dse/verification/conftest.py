"""Stubs of a core and a multiplier: small Verilog that follows the port protocol unless it is mutated."""

import shutil
from types import SimpleNamespace

import pytest

from dse.rtl.source import Rtl
from models.ecc.toy_curves import find_toy_curve
from models.programs.config import ProgramConfig
from models.programs.operations import build_interface

# Accepts if x + digest + s is odd, 4 + r % 8 cycles after it has its inputs.
CORE_MODULE = """
module core(
    input clk, rst, start, pub_key_valid, msg_hash_valid, msg_sign_valid,
    input [15:0] pub_key, msg_sign, input [7:0] msg_hash,
    output pub_key_accept, msg_hash_accept, msg_sign_accept, msg_hash_wait,
    output reg verif_ready, output verif_result);
  reg busy, odd;
  reg [2:0] pending;
  reg [3:0] remaining;
  assign {pub_key_accept, msg_hash_accept, msg_sign_accept} = pending;
  assign msg_hash_wait = pending == 3'b010;
  assign verif_result = verif_ready & odd;
  wire [2:0] accepted = pending & {pub_key_valid, msg_hash_valid, msg_sign_valid};
  always @(posedge clk) begin
    odd <= odd ^ (^(accepted & {pub_key[8], msg_hash[0], msg_sign[0]}));
    pending <= pending & ~accepted;
    if (accepted[0]) remaining <= 3 + msg_sign[10:8];
    if (busy && !pending) begin
      remaining <= remaining - 1;
      if (!remaining) {busy, verif_ready} <= 2'b01;
    end
    if (start && !busy) {busy, verif_ready, pending, odd} <= 6'b101110;
    if (rst) {busy, verif_ready, pending} <= 0;
  end
endmodule
"""

MULTIPLIER = """
module multiplier(input clk, rst, start, input [39:0] a, b, output reg done, output reg [79:0] result);
  reg busy;
  reg [79:0] product;
  always @(posedge clk) begin
    {busy, done} <= rst ? 2'b0 : {start, busy};
    product <= a * b;
    result <= product;
  end
endmodule
"""


def make_rtl_factory(top, verilog):
    def build_rtl(old="", new=""):
        assert old in verilog
        return Rtl(top, verilog.replace(old, new))

    return build_rtl


@pytest.fixture
def build_core_rtl():
    return make_rtl_factory("core", CORE_MODULE)


@pytest.fixture(name="core_plan")
def make_core_plan():
    def run_request(request, key_cache=None):
        verdict, cycles = (request.x + request.digest + request.s) % 2 == 1, 5 + request.r % 8
        return SimpleNamespace(verdict=verdict, cycles=cycles, cycles_after_input={"msg_hash": cycles - 1})

    interface = build_interface(find_toy_curve(8, p_above_n=True))
    return SimpleNamespace(
        interface=interface, program_config=ProgramConfig(), run_microcode=run_request, cycles_worst=12
    )


@pytest.fixture
def build_multiplier_rtl():
    return make_rtl_factory("multiplier", MULTIPLIER)


@pytest.fixture(name="multiplier_plan")
def make_multiplier_plan():
    modulus = 2**40 - 87
    return SimpleNamespace(
        kind="multiplier",
        modulus=modulus,
        operand_bound=2**40,
        bound=2**80,
        interval=1,
        latency=1,
        compute_expected_result=lambda a, b: a * b % modulus,
    )


@pytest.fixture(name="simulator", params=["cxxrtl", "verilator"])
def select_simulator(request):
    if request.param == "verilator" and not shutil.which("verilator"):
        pytest.skip("needs verilator")
    return request.param
