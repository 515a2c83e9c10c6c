"""Scrapy commands that Gleanery replaces."""
