"""The stored events, the join, and the counts."""
