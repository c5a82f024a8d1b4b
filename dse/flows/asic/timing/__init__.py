"""Static timing analysis and the checks of electrical limits."""
