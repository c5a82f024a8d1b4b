"""Verilog emission from Amaranth components."""
