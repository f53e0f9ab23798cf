"""Cuts, policies and configs chosen from data."""
