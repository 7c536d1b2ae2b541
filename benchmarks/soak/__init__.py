"""Runs that are too long for the tests: `python -m benchmarks.soak`."""
