"""Who trades just after whom."""
