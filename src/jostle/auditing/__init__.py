"""Measuring defenses on a model: plan, play, grade, summarize."""
