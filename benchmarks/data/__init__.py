"""Makes the data that the benchmarks read: `python -m benchmarks.data DIR [NAME...]`."""
