"""Finding, reading and recognising the sequences of one exam."""
