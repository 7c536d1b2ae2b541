"""Speed and memory, measured through the real commands. Run `python -m benchmarks --help`."""
