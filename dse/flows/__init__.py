"""Flows: RTL and a target in, figures out."""
