"""Questions put to the events in a ledger."""
