"""The depth-1 crawler worker."""
