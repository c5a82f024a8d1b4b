"""Elliptic curves and ECDSA on Python integers."""
