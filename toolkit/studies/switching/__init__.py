"""Ties through time, and changes of group."""
