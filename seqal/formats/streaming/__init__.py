"""Reading and writing a file of any length, a part at a time."""
