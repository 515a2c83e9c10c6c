"""Readings for the tests of status, explain and export."""

import json
from datetime import timedelta

from pipelines.clock import utc_now

ROOF = """
files: drop/*.json
columns: {device: {}, time: {type: time}, value: {type: float}}
key: [device, time]
"""
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


def ago(length):
    return utc_now().replace(microsecond=0) - length


def readings(device, last, count, every=MINUTE):
    return [
        {"device": device, "time": f"{(last - n * every).isoformat()}Z", "value": n} for n in range(count)
    ]


def page(*groups):
    return json.dumps([row for rows in groups for row in rows])
