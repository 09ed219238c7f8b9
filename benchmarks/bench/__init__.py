"""`make bench`: each of our costs as a ratio to a peer's, measured in the same run."""
