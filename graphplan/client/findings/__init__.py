"""What an ensemble supports: convergence, comparisons, charts and the report."""
