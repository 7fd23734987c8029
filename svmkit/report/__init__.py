"""Metrics, explanations, plots and the HTML report."""
