"""The process that does Slicer's heavy work, and the light client that Slicer talks to it with."""
