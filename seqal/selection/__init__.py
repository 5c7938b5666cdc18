"""Choosing what to ask: budgets, costs, regions, scores and batches."""
