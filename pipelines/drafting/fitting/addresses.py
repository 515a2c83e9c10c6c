"""From a service's real address to the keys with which its preset asks the same."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote

from cleaning.zones import declared_zone
from pipelines.drafting.fitting.spans import AddressSpan, length_of
from pipelines.presets.catalogue import Preset
from pipelines.presets.requests import OPTIONAL_STEP
from pipelines.source.templates import escaped, params_in, pieces, secrets_in
from pipelines.source.values import listed


@dataclass
class PresetRequest:
    """What an address asks, in its preset's terms. None in `query` leaves a parameter out."""

    params: dict[str, Any] = field(default_factory=dict)
    query: dict[str, Any] = field(default_factory=dict)
    since: dict[str, Any] | None = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def keys(self) -> dict[str, Any]:
        given = {"params": self.params, "query": self.query, "since": self.since}
        return {key: value for key, value in given.items() if value != {}}


def request_at(url: str, preset: Preset) -> PresetRequest | None:
    """Return None unless the path is the service's, and the preset can ask all that the address does."""
    address, _, query = url.partition("#")[0].partition("?")
    for template in [*listed(preset.source.get("url", [])), *preset.fits.paths]:
        if (values := _matched(template, address, is_path=True)) is not None:
            pairs: dict[str, list[str]] = {}
            for name, value in parse_qsl(query, keep_blank_values=True):
                pairs.setdefault(name, []).append(value)
            with suppress(ValueError, OverflowError):
                return _request(preset, values, pairs, PresetRequest())
    return None


def _matched(template: str, text: str, *, is_path: bool = False) -> dict[str, str] | None:
    pattern, named = "", set[str]()
    for at, section in enumerate(OPTIONAL_STEP.split(template) if is_path else [template]):
        steps = ""
        for plain, placeholder in pieces(section):
            steps += re.escape(plain)
            if name := placeholder and placeholder["param"]:
                value = "https?://.+?" if name == "host" else "[^/]+?" if is_path else ".+"
                steps += f"(?P={name})" if name in named else f"(?P<{name}>{value})"
                named.add(name)
        pattern += f"(?:{steps})?" if at % 2 else steps
    if is_path:
        pattern = pattern.removesuffix("/") + "/?"
        text = text.replace("%28", "(").replace("%29", ")")
    if not (match := re.fullmatch(pattern, text, re.DOTALL | (0 if is_path else re.IGNORECASE))):
        return None
    found = {name: value for name, value in match.groupdict().items() if value}
    return {name: unquote(value) if is_path and name != "host" else value for name, value in found.items()}


def _request(
    preset: Preset, values: dict[str, str], pairs: dict[str, list[str]], request: PresetRequest
) -> PresetRequest:
    """Raises ValueError for an address that only fits as it stands."""
    source, fits, span = preset.source, preset.fits, AddressSpan()
    if fits.zone_in and (zone := pairs.pop(fits.zone_in, ["UTC"])[-1]) != "UTC":
        span.zone = zone if declared_zone(zone) is not None else "UTC"
        request.remarks.append(f"Times are asked for in UTC, not with {fits.zone_in}={zone}.")
    for name in pairs.keys() & fits.ago.keys():
        span.length = length_of(pairs.pop(name)[-1], fits.ago[name])
    values |= _read_query(preset, pairs, request)
    templates = _templates(source)
    own_span = [n for n in request.query if n in fits.own_span or "start" in params_in(templates.get(n))]
    for name, template in source.get("query", {}).items():
        lacking = (params_in(template) & preset.takes.keys()) - values.keys()
        is_timed = own_span and params_in(template) & {"start", "end"}
        if name not in request.query and (is_timed or not all(preset.takes[n].optional for n in lacking)):
            request.query[name] = None
    span.start, span.end = values.get("start"), values.get("end")
    if own_span and (span.start or span.end or span.length):
        raise ValueError(own_span[0])
    if own_span:
        request.since = None
        request.remarks.append(f"With the address's own {own_span[0]}, each run asks for all that it gives.")
    elif "since" in source:
        request.since = span.since_keys(source, request.remarks)
    request.params = {
        n: values[n] for n, param in preset.takes.items() if values.get(n, param.default) != param.default
    }
    return request


def _read_query(preset: Preset, pairs: dict[str, list[str]], request: PresetRequest) -> dict[str, str]:
    """Return the values of the preset's placeholders. What it has no place for goes to `request.query`."""
    templates, values = _templates(preset.source), dict[str, str]()
    for name, texts in pairs.items():
        template = templates.get(name)
        spellings = () if texts[1:] else (template, preset.fits.query.get(name))
        matches = (_matched(spelling, texts[0]) for spelling in spellings if spelling is not None)
        found = next((match for match in matches if match is not None), None)
        found = _joined(template, texts, preset) if found is None else found
        if found is not None and not _is_bare_secret(found, preset):
            values |= found
        elif name in preset.fits.paging:
            request.remarks.append(f"The preset's paging takes the place of {name}={texts[-1]}.")
        elif template in ("{start}", "{end}"):
            raise ValueError(name)
        else:
            request.query[name] = [escaped(text) for text in texts] if texts[1:] else escaped(texts[0])
    return values


def _templates(source: dict[str, Any]) -> dict[str, str]:
    """Return what the preset sends, by query parameter."""
    templates, since, paging = dict(source.get("query", {})), source.get("since", {}), source.get("next")
    if "param" in since:
        templates[since["param"]] = "{start}"
    if isinstance(paging, dict) and {"back", "param"} <= paging.keys():
        templates[paging["param"]] = "{end}"
    return templates


def _is_bare_secret(values: dict[str, str], preset: Preset) -> bool:
    return any(n in preset.takes and preset.takes[n].secret and not secrets_in(v) for n, v in values.items())


def _joined(template: str | None, texts: list[str], preset: Preset) -> dict[str, str] | None:
    """A parameter that is repeated says the same as one with commas."""
    param = preset.takes.get((template or "")[1:-1])
    return (
        {(template or "")[1:-1]: ",".join(texts)}
        if param and param.several == "joined" and all(texts)
        else None
    )
