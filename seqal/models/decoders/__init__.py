"""The parts that turn word vectors into tags. Each learns from partial annotations."""
