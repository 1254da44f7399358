"""Files in and out. `transfers` is the way in; it imports the rest only when needed."""
