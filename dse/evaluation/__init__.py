"""Cached evaluation of designs: elaboration, simulation, profiling and synthesis."""
