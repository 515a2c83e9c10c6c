"""Scrapy's cookie jar, without its call to a third party."""

from scrapy.downloadermiddlewares import cookies
from tldextract import TLDExtract


def use_bundled_suffix_list() -> None:
    """At the first cookie, Scrapy would download the public suffix list, and not through our proxy."""
    bundled = TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
    cookies._split_domain = bundled
