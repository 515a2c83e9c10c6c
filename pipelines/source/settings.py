"""The `settings` key: five short names, and any of Scrapy's own."""

from collections.abc import Mapping
from typing import Any

from pydantic import NonNegativeFloat, PositiveInt, TypeAdapter, ValidationError
from scrapy.settings import default_settings

from cleaning.spelling import nearest
from pipelines.errors import suggest
from pipelines.source.values import duration

SHORT_NAMES = {
    "delay": "DOWNLOAD_DELAY",
    "concurrency": "CONCURRENT_REQUESTS_PER_DOMAIN",
    "proxy": "GLEANERY_PROXY",
    "robots": "ROBOTSTXT_OBEY",
    "ca_file": "GLEANERY_CA_FILE",
}
OWN_DEFAULTS = {
    "GLEANERY_DB": "",
    "GLEANERY_PROXY": "",
    "GLEANERY_CA_FILE": "",
    "GLEANERY_LIMIT_RATIO": True,
    "GLEANERY_BACKOFF": 1.0,
    "GLEANERY_PATIENCE": 50.0,
    "GLEANERY_LONGEST_WAIT": 120.0,
    "GLEANERY_BROWSERS": 2,
    "GLEANERY_CHROMIUM": "",
    "GLEANERY_CHROMEDRIVER": "",
}
_KNOWN = {name: value for name, value in vars(default_settings).items() if name.isupper()} | OWN_DEFAULTS
_TYPES: dict[str, Any] = {
    "DOWNLOAD_DELAY": NonNegativeFloat,
    "CONCURRENT_REQUESTS_PER_DOMAIN": PositiveInt,
    "GLEANERY_BROWSERS": PositiveInt,
    "GLEANERY_CA_FILE": str,
    "GLEANERY_BACKOFF": NonNegativeFloat,
    "GLEANERY_PATIENCE": NonNegativeFloat,
    "GLEANERY_LONGEST_WAIT": NonNegativeFloat,
}


def scrapy_setting(key: str, value: Any) -> tuple[str, Any]:
    """Return the setting's full name and typed value. Raises ValueError for a wrong one."""
    name = SHORT_NAMES.get("robots" if key in ("robots.txt", "robots_txt") else key, key)
    # A name unlike any of Scrapy's may belong to somebody's extension.
    if name not in _KNOWN and (not name.isupper() or _is_misspelt(name)):
        choices = _KNOWN if nearest(key, _KNOWN) and not nearest(key, SHORT_NAMES) else SHORT_NAMES
        raise ValueError(f'unknown setting "{key}". {suggest(key, choices)}')
    if name == "DOWNLOAD_DELAY" and str(value)[-1:].isalpha():
        return name, duration(value).total_seconds()
    usual = _KNOWN.get(name)
    kind = _TYPES.get(name, {bool: bool, int: int | float, float: float}.get(type(usual), Any))
    try:
        return name, TypeAdapter(kind).validate_python(value)
    except ValidationError:
        wanted = {bool: "true or false", str: "the path of one file"}.get(kind, "a positive number")
        raise ValueError(f"must be {wanted}.") from None


def scrapy_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    return dict(scrapy_setting(key, value) for key, value in settings.items())


def _is_misspelt(name: str) -> bool:
    match = nearest(name, _KNOWN)
    return match is not None and len(set(match.split("_")) ^ set(name.split("_"))) <= 2
