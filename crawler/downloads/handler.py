"""Scrapy's HTTP handler, with the source's own certificate authorities and a limit on an answer's headers."""

from typing import Any

from cryptography.x509 import Certificate
from OpenSSL import SSL, crypto
from scrapy import Request
from scrapy.core.downloader.handlers import http11
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError
from scrapy.http import Response
from twisted.internet.interfaces import IAddress, IOpenSSLClientConnectionCreator
from twisted.python.failure import Failure
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer  # type: ignore[import-untyped]

from crawler.downloads.certificates import authorities_of
from pipelines.errors import PageError

MAX_HEADER_BYTES = 2**20


class Handler(http11.HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        spider: Any = crawler.spider
        self._pool._factory = _Factory
        if authorities := authorities_of(crawler.settings, spider.source_file.folder):
            self._contextFactory = _Policy(self._contextFactory, authorities)  # type: ignore[assignment]

    async def download_request(self, request: Request) -> Response:
        try:
            return await super().download_request(request)
        except DownloadFailedError as error:
            for reason in getattr(error.__cause__, "reasons", ()):
                if isinstance(reason.value, PageError):
                    raise reason.value from None
            raise


@implementer(IPolicyForHTTPS)
class _Policy:
    def __init__(self, usual: Any, authorities: list[Certificate]) -> None:
        self._usual, self._authorities = usual, authorities

    def creatorForNetloc(self, hostname: bytes, port: int) -> "_Creator":
        return _Creator(self._usual.creatorForNetloc(hostname, port), self._authorities)


@implementer(IOpenSSLClientConnectionCreator)
class _Creator:
    def __init__(self, usual: Any, authorities: list[Certificate]) -> None:
        self._usual, self._authorities = usual, authorities

    def clientConnectionForTLS(self, tlsProtocol: Any) -> SSL.Connection:
        connection: SSL.Connection = self._usual.clientConnectionForTLS(tlsProtocol)
        store = connection.get_context().get_cert_store()
        assert store
        for authority in self._authorities:
            store.add_cert(crypto.X509.from_cryptography(authority))
        return connection


class _Protocol(http11._LenientHTTP11ClientProtocol):
    """Twisted limits the length of a header, but not their number."""

    _header_bytes = 0

    def dataReceived(self, data: bytes) -> None:
        super().dataReceived(data)  # type: ignore[no-untyped-call]
        is_in_headers = self._parser is not None and self._parser.state in ("STATUS", "HEADER")
        self._header_bytes = self._header_bytes + len(data) if is_in_headers else 0
        if self._header_bytes > MAX_HEADER_BYTES:
            error = PageError(f"the answer's headers are longer than {MAX_HEADER_BYTES >> 20} MiB.")
            self._giveUp(Failure(error))  # type: ignore[no-untyped-call]


class _Factory(http11._LenientHTTP11ClientFactory):
    def buildProtocol(self, addr: IAddress | None) -> _Protocol:
        return _Protocol(self._quiescentCallback)  # type: ignore[no-untyped-call]
