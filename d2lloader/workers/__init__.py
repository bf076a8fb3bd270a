"""Run: who fetches? Threads or processes, behind one bounded queue that keeps the order."""
