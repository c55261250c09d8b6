"""Voxel grids, boxes and overlap."""
