"""What the sources of the released database read, on the day it was made (1) and on the next (2).

The database was harvested from day 1, so that day never changes.
"""

from datetime import datetime, timedelta
from io import BytesIO
from random import Random

from kit.site import Reply
from kit.waiting import until
from PIL import Image

START = datetime(2025, 3, 1)
STATIONS = [(number, ("north", "east", "south", "west")[number % 4]) for number in range(1, 33)]


def at(minute, second=0):
    return f"{(START + timedelta(minutes=minute, seconds=second)).isoformat()}Z"


def begin_day(day, harvest, site):
    """Return the environment for a run. The address is a secret to Gleanery, so no port is stored."""
    for name, text in _files(day).items():
        harvest.write(name, text)
    _serve(site, day)
    return {"SITE": site.url}


def listen(day, harvest, broker):
    readings = [{"ts": at(minute), "level": minute / 4} for minute in ((0, 1, 2) if day == 1 else (2, 3))]
    broker.publish([("tanks/t1", readings)], retain=True)
    with harvest.start("gleanery", "listen", "tanks", env={"BROKER": f"127.0.0.1:{broker.port}"}) as listener:
        try:
            until(lambda: harvest.rows("SELECT 1 FROM gleanery_fetches WHERE kind = 'messages'")[day - 1 :])
        finally:
            listener.terminate()
        assert listener.wait() == 0, listener.stderr.read()


def _serve(site, day):
    site["/roof/*"] = lambda asked: _roof(asked, day)
    site["/plant"] = lambda asked: _plant(asked, day)
    site["/registry"] = _FORM
    site["/found"] = _found
    site["/traps"] = [{"id": id, "photo": f"/photos/{id}.png"} for id in range(1, 5 if day == 1 else 6)]
    for id, (seed, width) in {1: (1, 160), 2: (1, 120), 3: (2, 160), 5: (2, 120)}.items():
        site[f"/photos/{id}.png"] = _photo(seed, width)


def _files(day):
    if day == 1:
        return {
            "drop/log-1.csv": _LOG + f"{at(0)},door open,0.1,true\n{at(1)},Tür zu,1e-07,false\n",
            "drop/log-2.csv": _LOG + f"{at(2)},door open,,true\n",
            "drop/shops-1.csv": shops([*_SHOPS, copy_of(1, 101), copy_of(2, 102)]),
            "drop/buoy-live.csv": f"time,wind,tendency\n{at(0)},5,0.1\n{at(60)},6,0.2\n",
            "drop/buoy-archive.csv": f"time,wind\n{at(0)},5.5\n",
        }
    return {
        "drop/log-3.csv": _LOG + f"{at(1)},Tür zu,1e-07,false\n{at(3)},door shut,0.3,false\n",
        "drop/shops-2.csv": shops([copy_of(3, 103)]),
        "drop/buoy-live.csv": f"time,wind,tendency\n{at(0)},9,0.1\n{at(60)},6,0.2\n{at(120)},7,0.3\n",
    }


def _roof(asked, day):
    device = asked.path.rpartition("/")[2]
    if device == "c" and day == 1:
        return Reply("not yet", 404)
    minutes = [minute for minute in range(100 if day == 1 else 120) if minute not in range(40, 45)]
    rows = [_reading(minute) for minute in minutes]
    if device == "a":
        rows[10]["temp"], rows[20]["temp"], rows[30]["temp"] = "45,0", "-999", "warm"
        rows += [_reading(5) | {"temp": "19,0"}, _reading(6) | {"ts": "2025-02-30T00:00:00Z"}]
        # It is sent twice. On day 2 the second is corrected, and so is no longer a near-duplicate.
        rows.append(_reading(98) | {"ts": at(98, 1)} | ({"temp": "25,0"} if day == 2 else {}))
    return [row for row in rows if row["ts"] >= asked.query.get("start", "")]


def _reading(minute):
    return {"ts": at(minute), "temp": f"20,{minute * 7 % 5}", "kwh": minute / 2}


def _plant(asked, day):
    rows = [
        {"time": at(minute), "status": "fault" if minute % 10 == 3 else "ok"}
        for minute in range(50 if day == 1 else 60)
    ]
    return (
        [row for row in rows if row["status"] == asked.query["status"]] if asked.query else rows[: 10 * day]
    )


_FORM = """<form action="/found">Search stations <select name="region"><option value="">all</option>
<option>north</option><option>east</option><option>south</option><option>west</option></select>
<button>Search</button></form>"""


def _found(asked):
    found = [station for station in STATIONS if asked.query.get("region", "") in ("", station[1])][:10]
    lines = "".join(f"<tr><td>{id}</td><td>{region}</td></tr>" for id, region in found)
    return f"<table><tr><th>id</th><th>region</th></tr>{lines}</table>"


def _photo(seed, width):
    colours = Image.frombytes("RGB", (5, 4), Random(seed).randbytes(60))
    colours.resize((width, width * 3 // 4), Image.Resampling.BICUBIC).quantize(32).save(
        png := BytesIO(), "PNG"
    )
    return png.getvalue()


def _word(random):
    return "".join(random.choice("bdfgklmnprstvz") + random.choice("aeiou") for _ in range(4)).title()


def shop(id):
    random = Random(id)
    name, street = f"{_word(random)} {_word(random)}", f"{random.randrange(1, 99)} {_word(random)} Road"
    return id, name, street, _word(random), random.randrange(10**8, 10**9)


def copy_of(id, new_id):
    _, name, street, city, phone = shop(id)
    return new_id, name[:-1], street.replace("Road", "Rd"), city, phone


def shops(rows):
    return "".join(
        f"{','.join(map(str, row))}\n" for row in [("id", "name", "street", "city", "phone"), *rows]
    )


_SHOPS = [shop(id) for id in range(1, 41)]
_LOG = "time,event,volts,lit\n"
