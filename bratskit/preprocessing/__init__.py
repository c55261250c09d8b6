"""From a study as given to what the networks expect."""
