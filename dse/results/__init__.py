"""Result records, their CSV format, Pareto fronts and selection."""
