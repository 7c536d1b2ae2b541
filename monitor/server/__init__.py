"""The daemon's HTTP side: scrape, health and ingest."""
