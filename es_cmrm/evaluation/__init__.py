"""Query sets, metrics and reports."""
