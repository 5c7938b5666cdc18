"""The trained parts that turn a featurizer's inputs into one vector a word."""
