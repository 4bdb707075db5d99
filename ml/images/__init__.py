"""Deciding which images show the same photograph."""
