"""The certificate authorities that a source trusts beside the system's."""

import os
import re
import warnings
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from scrapy.settings import BaseSettings


def authorities_of(settings: BaseSettings, folder: Path) -> list[x509.Certificate]:
    """Return those in `ca_file`. Raises ValueError if it cannot be used."""
    name = str(settings["GLEANERY_CA_FILE"] or "")
    return _read(folder / Path(name).expanduser()) if name else []


def authorities_for_browser(settings: BaseSettings, folder: Path) -> tuple[str, ...]:
    """Return them in base64, with those in SSL_CERT_FILE, which OpenSSL reads by itself and Chromium not."""
    authorities = authorities_of(settings, folder)
    with suppress(KeyError, ValueError):
        authorities += _read(Path(os.environ["SSL_CERT_FILE"]))
    return tuple(b64encode(authority.public_bytes(Encoding.DER)).decode() for authority in authorities)


def distrust(error: str) -> str:
    """Put a failed check into words. OpenSSL's error does not say which check it was; Chromium's does."""
    if re.search("VerificationError|CertificateError|COMMON_NAME", error):
        return "the server's certificate is not for this host's name."
    if "DATE_INVALID" in error:
        return "the server's certificate has expired, or is not valid yet."
    return (
        "the server's certificate is not trusted, or has expired."
        " For your own authority, add `settings: {ca_file: FILE}`."
    )


def _read(path: Path) -> list[x509.Certificate]:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}.") from None
    try:
        # Some old roots in the usual bundles have serial numbers that it warns about.
        with warnings.catch_warnings(action="ignore"):
            is_pem = b"-----BEGIN" in data
            return x509.load_pem_x509_certificates(data) if is_pem else [x509.load_der_x509_certificate(data)]
    except ValueError:
        raise ValueError(f"{path} holds no certificate in PEM or DER form.") from None
