"""The page: what the daemon serves at `/`, and what `report --format html` writes as one file."""
