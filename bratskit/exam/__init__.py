"""The exam: what every feature takes, and every interface calls."""
