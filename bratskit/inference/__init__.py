"""Running a network, described once as a graph, on the CPU or a GPU."""

from pathlib import Path

MODELS_FOLDER = Path(__file__).parents[1] / "models"
