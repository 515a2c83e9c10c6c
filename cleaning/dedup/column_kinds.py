"""What a column holds, judged by its name and a sample of its cells."""

import re
from typing import Literal

import polars as pl

from cleaning.dedup.records.normalise import IDEOGRAPH

Kind = Literal[
    "time",  # with a time of day
    "date",
    "counter",
    "quantity",  # a number that is named as something a sensor measures
    "number",
    "attribute",  # a number that things have, such as a price or a latitude
    "label",  # one of a few words, or the number of a device
    "code",  # one of many short names or numbers, such as M14860
    "title",  # says who or what a row is, such as a name or a phone number
    "prose",
]


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})s?\b")


_TIME_NAME = _any_of(r"\w*time\w* \w*date ts t epoch at when utc unix 时间 日期")
_CLOCK_PART = _any_of("hour hr hh minute min mn second sec")
_DATE_PART = _any_of("year yr yy yyyy month mo mm day dy dd doy week")
_BIRTH = _any_of(r"dob \w*birth(?!s)\w* born death died 生日 出生\w*")
_DURATION = _any_of(r"length duration run(?:ning)?\s?time play(?:ing)?\s?time 时长")
_BOOKKEEPING = _any_of(
    r"creat\w+ updated? modifi\w+ added edited scraped crawled published released? founded opened joined "
    r"installed commissioned registered signup launch\w* 创建\w* 更新\w* 发布\w* 成立\w* 注册\w*"
)
_QUANTITY = _any_of(
    r"te?mp(?!o|l)\w* humid\w* hum rh press(?:ure)?\d* volt\w* current power energy kwh? watt\w* co2? no2 "
    r"so2 o3 pm\d* wind(?!ow)\w* rain\w* precip\w* flow discharge lux rssi snr batt\w* vibration "
    r"torque rpm moisture ph reading 温度 湿度"
)
_ATTRIBUTE = _any_of(
    r"lat latitude lon lng long longitude elev\w* alt altitude price cost amount total salary income revenue "
    r"stock qty quantity rating star like vote view review age year population area width height length "
    r"weight size page volume duration 价格 经度 纬度"
)
_NUMBER_AS_NAME = _any_of(r"id no nr number code zip\w* post\w* \w*phone tel mobile fax ssn isbn ean upc sku")
_DEVICE = _any_of(
    "device dev sensor station site node meter machine logger gauge probe host room location channel topic "
    "metric parameter unit status state weather condition 设备 站点 状态"
)
_TITLE = _any_of(
    r"\w*name title text comment body review address addr street e?mail author artist album company "
    r"organi[sz]ation product item model description \w*名称 \w*名 标题 内容 评论 地址"
)
_PERSONAL = _any_of(
    r"(?:first|last|given|family|sur|fore)\s?name e?mail \w*phone tel mobile ssn isbn 姓名 电话"
)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"(?:\d{4}[-/.年]\s?\d\d?[-/.月]\s?\d\d?日?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d{4}-\d\d"
    rf"|(?:[a-z]{{3,9}},? )?(?:\d\d?\.?[- /]?{_MONTH}[- /,]*\d{{2,4}}|{_MONTH} +\d\d?(?:,? \d{{4}})?))"
)
_CLOCK = r"\d\d?(?::\d\d|\.\d\d\.\d\d|[h时]\d\d)"
_MOMENT = rf"^(?:(?:{_DATE}[t ,_:]*(?:at )?)?{_CLOCK}[^\n]{{0,28}}|(?:19|20)\d{{6}}[t _]?\d{{4,6}}z?)$"
_EPOCH = r"^[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?$"
_NUMBER = (
    r"^[<>~$€£]? ?[-+−]?(?:\d[\d.,]*|\.\d+)(?:e[-+]?\d+)?(?: ?[°%µμ][\w/³²]{0,5}| ?[a-z][a-z/³²]{0,3})?$"
)
_NO_VALUE = r"^(?:n/?a|nan|null|none|[-+]?inf|m+|[-?*.]+|err(?:or)?|missing|offline)$"


def name_words(name: str) -> str:
    """Return `sensorID` and `Sensor_id` as `sensor id`."""
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower().strip()


def kind_of(name: str, cells: pl.Series, table_height: int) -> Kind | None:
    """Return None for a column that says nothing: an empty one, or a remark beside a few rows."""
    words, values = name_words(name), _tidy(cells).drop_nulls()
    values = values.filter(~values.str.contains(_NO_VALUE))
    if values.is_empty():
        return None
    if _PERSONAL.fullmatch(words.removesuffix(" number")) or _BIRTH.search(words):
        return "title"
    if kind := _kind_of_time(words, values):
        return "attribute" if _DURATION.search(words) else kind
    if _mostly(values, _NUMBER):
        return _kind_of_number(words, values, table_height)
    if _is_label(words, values, len(cells)):
        return "label"
    if len(values) < len(cells) / 4 and not (_TITLE.search(words) and len(values) > len(cells) / 20):
        return None
    is_code = _mostly(values, r"^[^\s@]*\d[^\s@]*$") and not _mostly(values, IDEOGRAPH)
    if is_code or (_DEVICE.search(words) and _is_short(values)):
        return "code"
    return "title" if _TITLE.search(words) else "prose"


def is_moment(cells: pl.Series) -> pl.Series:
    return _tidy(cells).str.contains(_MOMENT)


def is_bookkeeping(name: str) -> bool:
    """Tell a time that is about the record, such as `created_at`, from that of a measurement."""
    return bool(_BOOKKEEPING.search(name_words(name)))


def _tidy(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().str.to_lowercase()


def _mostly(values: pl.Series, pattern: str, share: float = 0.8) -> bool:
    return values.str.contains(pattern).sum() >= share * len(values)


def _is_short(values: pl.Series) -> bool:
    return values.str.len_bytes().sum() < 40 * len(values)


def _kind_of_time(words: str, values: pl.Series) -> Kind | None:
    # Nothing else is written so, and loggers repeat their header between the rows.
    if _mostly(values, _MOMENT, share=0.5):
        return "time"
    if _mostly(values, rf"^{_DATE}$"):
        return "date"
    if _TIME_NAME.search(words) and _mostly(values, _EPOCH):
        return "time"
    if re.fullmatch("(?:date ?)?time(?: ?stamp)?(?: m?s)?|elapsed.*|t", words) and _mostly(values, _NUMBER):
        return "time"
    if _TIME_NAME.search(words) and _mostly(values, r"^(?:19|20)\d{6}(?:\d\d)?$"):
        return "date"
    if _CLOCK_PART.fullmatch(words) and _mostly(values, r"^\d{1,4}$"):
        return "time"
    # A year alone is what books and films have, so it is left to be an attribute.
    is_date_part = _DATE_PART.fullmatch(words) and _mostly(values, r"^\d{1,3}$")
    return "date" if is_date_part else None


def _kind_of_number(words: str, values: pl.Series, table_height: int) -> Kind:
    if _QUANTITY.search(words):
        return "quantity"
    is_whole, different = _mostly(values, r"^\d+$"), values.n_unique()
    if is_whole and different > max(0.9 * len(values), 2):
        numbers = values.cast(pl.Int64, strict=False).drop_nulls().sort()
        if len(numbers) and numbers[-1] - numbers[0] < 1.2 * table_height:
            return "counter"
    if is_whole and (_NUMBER_AS_NAME.search(words) or _DEVICE.fullmatch(words)):
        return "label" if _is_label(words, values, len(values)) else "code"
    return "attribute" if _ATTRIBUTE.search(words) else "number"


def _is_label(words: str, values: pl.Series, rows: int) -> bool:
    different = values.n_unique()
    if _DEVICE.search(words) and _is_short(values):
        return different <= rows / 2
    # In a small table with many copies, even titles take few values.
    return bool(different <= min(1.5 * rows**0.5, rows / (20 if _TITLE.search(words) else 2)))
