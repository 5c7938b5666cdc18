"""Labelers other than one careful person: crowds, rules, other models and LLMs."""
