"""Full-text search: the index of the texts, the queries on it, and the topic scores."""
