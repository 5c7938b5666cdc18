"""The sections of speed.py. Each has a `run`, and any tasks that it runs in other processes."""
