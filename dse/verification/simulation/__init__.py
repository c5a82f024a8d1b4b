"""Simulation of the same Verilog that is measured and exported."""
