"""Crawls on Dask workers. A source's lead plans and stores, and its hands fetch and read for it."""

# The Scrapy setting that makes a crawl part of a cluster. It holds a pickled `Membership`.
MEMBERSHIP = "GLEANERY_MEMBERSHIP"
