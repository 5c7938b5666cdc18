"""How good the model is and whether to go on, from a project's log alone."""
