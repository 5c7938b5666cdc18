"""Running the loop against known tags, to measure what a strategy saves."""
