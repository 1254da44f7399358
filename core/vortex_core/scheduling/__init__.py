"""The scheduler: which pages are fetched, when and by whom, and what their fetches mean."""
