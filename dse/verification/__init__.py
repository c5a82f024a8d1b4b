"""Test vectors, simulation, and the checks that are built on them."""
