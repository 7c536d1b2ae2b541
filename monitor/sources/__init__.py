"""Kafka, files and the HTTP inbox: raw batches and their positions."""
