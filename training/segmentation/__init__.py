"""Fitting and scoring the tumor networks."""
