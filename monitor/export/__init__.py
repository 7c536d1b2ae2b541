"""A snapshot as Prometheus metrics, a table, JSON or CSV."""
