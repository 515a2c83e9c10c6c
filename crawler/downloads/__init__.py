"""One request's way through Scrapy's downloader: where it may go, how fast, and how much may come back."""
