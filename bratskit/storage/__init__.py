"""Result folders: an exam on disk."""
