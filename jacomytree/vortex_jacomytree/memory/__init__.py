"""What a corpus keeps in memory, and the rows of the file that it is rebuilt from."""
