"""Our loaders beside the frameworks' own. `make bench` runs them; see docs/performance.md."""
