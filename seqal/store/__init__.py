"""A project's SQLite file, and the state that its log adds up to."""
