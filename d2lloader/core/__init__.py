"""Fetch and run: what is in each batch, and who reads it."""
