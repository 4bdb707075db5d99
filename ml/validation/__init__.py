"""Splits, figures and calibration."""
