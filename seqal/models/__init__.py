"""Encoders, the feature cache, the head, the CRF and training: the only home of torch."""
