"""Alarms, causes and estimates on seeded streams, beside other methods."""
