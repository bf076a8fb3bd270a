"""Measure a loader, ours or anyone's."""
