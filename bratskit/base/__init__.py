"""What every other folder builds on: errors, choices, whole-or-nothing writing, batches and timing."""
