"""Stress tests: attackers that query a guard under a budget."""
