"""Fault-injection and leakage campaigns on the RTL of a signing core."""
