"""Amaranth hardware, built from parameters."""
