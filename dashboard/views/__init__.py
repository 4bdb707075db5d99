"""A short script for each page."""
