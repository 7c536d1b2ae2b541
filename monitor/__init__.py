"""Precision, recall and prevalence of a detector, from its alerts and their later confirmations."""
