"""The only writer: the loop, the clock and the snapshot."""
