"""The search and review page."""
