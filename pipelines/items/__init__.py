"""The item pipelines, through which Scrapy hands over pages and a spider's own items."""
