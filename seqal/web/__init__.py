"""The local servers: the page for annotators, and the backend for Label Studio."""
