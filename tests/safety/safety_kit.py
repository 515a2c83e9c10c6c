"""Pages, certificates, a crawl's peak memory, and a search for secrets."""

import ssl
import sys
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from kit.processes import FRESH
from kit.site import Reply

ROWS = "rows: items\ncolumns: {n: {type: int}}\n"
MEMORY_CAP_MB = 500

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")


def items(*numbers, **envelope):
    return {"items": [{"n": n} for n in numbers], **envelope}


def table(cell, after=""):
    row = "" if cell is None else f"<tr><td>{cell}</td></tr>"
    return f"<html><table><tr><th>n</th></tr>{row}</table>{after}</html>"


def serve(site, pages):
    """Return the source file's `url` for them."""
    for name, page in pages.items():
        site[f"/{name}"] = page
    return f"url: {[f'{site.url}/{name}' for name in pages]}\n"


def redirect(url, **headers):
    return Reply("", 302, {"Location": url, **headers})


def problems(harvest):
    """Return the last run's, by the last step of each address."""
    failed = "SELECT url, problem FROM gleanery_fetches WHERE problem IS NOT NULL"
    rows = harvest.rows(f"{failed} AND run = (SELECT max(id) FROM gleanery_runs)")
    return {url.partition("?")[0].rpartition("/")[2]: problem for url, problem in rows}


def crawl_measured(harvest, name):
    """Return the exit code, the lines of standard error, and the peak memory in MB."""
    peak = 0
    # A fork would carry every module of the package, and the libraries of all its extras.
    with harvest.start("scrapy", "crawl", name, env=FRESH) as process:
        try:
            deadline = time.monotonic() + 120
            while process.poll() is None and time.monotonic() < deadline and peak < 4 * MEMORY_CAP_MB:
                peak = max(peak, _peak_so_far(process.pid))
                time.sleep(0.02)
        finally:
            process.kill()
        return process.wait(), process.stderr.read().splitlines(), peak


def _peak_so_far(pid):
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return 0
    return next((int(line.split()[1]) // 1000 for line in lines if line.startswith("VmHWM")), 0)


class Authority:
    def __init__(self, folder):
        self._folder, self._key = folder, ec.generate_private_key(ec.SECP256R1())
        self._name = x509.Name.from_rfc4514_string("CN=Test authority")
        builder = self._builder(self._name, self._name, self._key, days_left=5)
        root = builder.add_extension(x509.BasicConstraints(True, None), True).sign(self._key, hashes.SHA256())
        self.pem = root.public_bytes(serialization.Encoding.PEM)

    def server(self, *, address="127.0.0.1", days_left=1, self_signed=False):
        key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=Test site")
        builder = self._builder(name if self_signed else self._name, name, key, days_left)
        names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
        signed = builder.add_extension(names, False).sign(key if self_signed else self._key, hashes.SHA256())
        pem = serialization.Encoding.PEM
        private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        (path := self._folder / "server.pem").write_bytes(private + signed.public_bytes(pem))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(path)
        return context

    @staticmethod
    def _builder(issuer, subject, key, days_left):
        now, serial = datetime.now(UTC), x509.random_serial_number()
        span = now - timedelta(9), now + timedelta(days_left)
        return x509.CertificateBuilder(issuer, subject, key.public_key(), serial, *span)
