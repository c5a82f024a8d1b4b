"""A top module with three instances of a small `ecdsa_core`, and every kind of connection to them."""

import random

from dse.rtl.source import Rtl

_CORE = """
module ecdsa_core__sequencer(input clk, rst, start, output reg [2:0] state);
  always @(posedge clk) if (rst) state <= 0; else if (start | state != 0) state <= state + 1;
endmodule
module ecdsa_core__multiplier(input clk, rst, enable, input [7:0] a, b, output reg [7:0] product);
  always @(posedge clk) if (rst) product <= 3; else if (enable) product <= product * a[2:0] + (a ^ b);
endmodule
module ecdsa_core(input clk, rst, start, spare, input [7:0] a, b,
                  output [7:0] y, output ready, accept, one, unread);
  wire [2:0] state;
  ecdsa_core__sequencer sequencer(clk, rst, start, state);
  ecdsa_core__multiplier multiplier(clk, rst, state[0], a, b, y);
  assign ready = state == 0, accept = ready & start, one = 1, unread = state[1];
endmodule
"""
# The second core reads the first directly and through logic, and the third reads constants and a port.
_TOP = """
module lane(input clk, rst, start, input [7:0] a, output [7:0] y, output ready);
  wire accept, one, unread;
  ecdsa_core core(clk, rst, start, 1'b0, a, 8'h5a, y, ready, accept, one, unread);
endmodule
module top(input clk, rst, start, input [7:0] a, b, output reg [7:0] total, output [7:0] y);
  reg [7:0] operand;
  wire [7:0] y0, y1;
  wire [2:0] ready, accept, one, unread;
  ecdsa_core core0(clk, rst, start, start, operand, b, y0, ready[0], accept[0], one[0], unread[0]);
  ecdsa_core core1(clk, rst, accept[0], start, LINK, y0, y1, ready[1], accept[1], one[1], unread[1]);
  lane lane2(clk, rst, ready[1], a, y, ready[2]);
  always @(posedge clk) operand <= a ^ b;
  always @(posedge clk) if (rst) total <= 0; else if (ready[2] & one[1]) total <= total + y1;
endmodule
"""
ARRAY_INPUTS, ARRAY_OUTPUTS = {"rst": 1, "start": 1, "a": 8, "b": 8}, {"total": 8, "y": 8}


def build_toy_array(link="y0 ^ operand"):
    """Return the RTL, in which the Verilog expression `link` drives the port `a` of `core1`."""
    return Rtl("top", _TOP.replace("LINK", link) + _CORE)


def generate_array_inputs(cycle_count):
    rng = random.Random(0)
    return [
        {name: rng.getrandbits(width) for name, width in ARRAY_INPUTS.items()} | {"rst": int(cycle < 2)}
        for cycle in range(cycle_count)
    ]
