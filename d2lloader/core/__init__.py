"""The loader, in four steps: plan, fetch, run and deliver. Start reading at `loader.py`."""
