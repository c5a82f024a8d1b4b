"""Export of a core as an IP bundle."""
