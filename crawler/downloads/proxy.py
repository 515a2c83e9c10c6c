"""The address in `settings: {proxy: ...}`."""

from urllib.parse import quote

from scrapy.settings import BaseSettings

from pipelines.source.checks import is_web_address
from pipelines.source.secrets import Secrets
from pipelines.source.templates import fill_secrets, secrets_in


def proxy_of(settings: BaseSettings, secrets: Secrets) -> str:
    """Return it with its secrets, or "" for none. Raises ValueError if it cannot be used."""
    template = str(settings["GLEANERY_PROXY"] or "")
    if not template:
        return ""
    if secrets_in(template) <= secrets.values.keys():
        user, at, place = template.rpartition("@")
        escaped = {name: quote(value, safe=":", errors="replace") for name, value in secrets.values.items()}
        address = fill_secrets(user, escaped) + at + fill_secrets(place, secrets.values)
        if is_web_address(address := address if "://" in address else f"http://{address}"):
            return address
    raise ValueError("must be an HTTP proxy, like http://proxy.example.org:3128.")
