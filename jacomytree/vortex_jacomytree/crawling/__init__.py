"""The crawl queue, and the record of iterations. Core takes the decisions."""
