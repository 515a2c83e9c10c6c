"""Pure functions over polars frames: no I/O and no Scrapy."""
