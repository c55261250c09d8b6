"""Fits every model that bratskit ships."""
