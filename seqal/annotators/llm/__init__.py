"""A language model as a labeler, through an OpenAI-compatible endpoint."""
