"""Scalar multiplication: the methods that compute u1·G + u2·Q and k·P."""
