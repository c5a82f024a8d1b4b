"""Logic, memories and adders that several generators use."""
