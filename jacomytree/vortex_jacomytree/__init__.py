"""The memory structure server: URL tree, entities, links, text and the crawl queue."""
