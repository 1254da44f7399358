"""Reading a corpus: lists, evidence and graphs."""
