"""Blocks of features, which the framework fits, caches and ablates."""
