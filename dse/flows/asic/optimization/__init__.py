"""Timing closure by gate sizing and buffering."""
