"""Counts over time in; baselines, alarms, causes and estimates out. No I/O and no clock."""
