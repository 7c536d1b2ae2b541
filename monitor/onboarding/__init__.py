"""For a newcomer: proposing settings from two feeds, and checking settings against their sources."""
