"""Raw batches in, canonical events and rejects out."""
