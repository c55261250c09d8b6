"""Fitting and scoring the survival models."""
