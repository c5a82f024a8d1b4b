"""The scripts that measure results/, and that generate the manual's tables from it."""
