"""Steps that users take: each is whole or not at all, logged, and can be undone."""
