"""Plans: from options to resolved parameters, a compiled program and a component."""
