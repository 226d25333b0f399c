"""What a language calls its units, currencies, large numbers, months and weekdays.

The names are Unicode's CLDR, through Babel, and the everyday ones that it lacks.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache

import regex
from babel import Locale, localedata

from zhuyi.support.lazy import lazy_pattern
from zhuyi.text.chinese import HAN
from zhuyi.text.languages import Language
from zhuyi.text.numbers.quantity import MONTH, WEEKDAY

# The languages whose ways of writing a number are known well enough to say that one is absent.
WELL_KNOWN = frozenset({"de", "en", "zh"})

# Each unit's size among those of its kind, by its name in CLDR.
_SIZES = {
    "length": "nanometer 1e-9 micrometer 1e-6 millimeter .001 centimeter .01 meter 1 kilometer 1e3 "
    "inch .0254 foot .3048 yard .9144 mile 1609.344 nautical-mile 1852 li 500",
    "area": "square-centimeter 1e-4 square-meter 1 square-kilometer 1e6 hectare 1e4 acre 4046.86 "
    "square-foot .092903 square-mile 2589988 mu 666.67",
    "volume": "milliliter .001 liter 1 cubic-meter 1e3 cubic-foot 28.317 gallon 3.785 pint .473",
    "mass": "microgram 1e-6 milligram .001 gram 1 kilogram 1e3 tonne 1e6 ounce 28.35 pound 453.59 jin 500",
    "duration": "millisecond .001 second 1 minute 60 hour 3600 day 86400 week 604800 month 2629800 "
    "year 31557600 decade 315576000 century 3155760000",
    "digital": "byte 1 kilobyte 1e3 megabyte 1e6 gigabyte 1e9 terabyte 1e12",
    "power": "watt 1 kilowatt 1e3 megawatt 1e6 gigawatt 1e9",
    "frequency": "hertz 1 kilohertz 1e3 megahertz 1e6 gigahertz 1e9",
    "energy": "kilowatt-hour 3.6e6 joule 1 kilojoule 1e3 kilocalorie 4184",
    "electric": "volt 1",
    "temperature": "celsius 1 fahrenheit 1",
    "concentr": "percent .01 permille .001 ratio 1",
}
SIZES = {
    unit: (kind, Decimal(size))
    for kind, units in _SIZES.items()
    for unit, size in zip(units.split()[::2], units.split()[1::2], strict=True)
}
DURATIONS = frozenset(unit for unit, (kind, _) in SIZES.items() if kind == "duration")
_NOT_IN_CLDR = ("li", "mu", "jin", "ratio")
# A conversion to or from one of these is rounded.
ROUNDED = frozenset(
    {"inch", "foot", "yard", "mile", "nautical-mile", "acre", "square-foot", "square-mile", "mu"}
    | {"cubic-foot", "gallon", "pint", "ounce", "pound", "month", "year", "kilocalorie", "ratio"}
)

# "units: spellings". A spelling with several units may be any of them, and - is no unit at all.
DOLLARS = "USD CAD AUD NZD HKD SGD"
_EVERYWHERE = f"""
    {DOLLARS}: $; USD: US$; HKD: HK$; SGD: S$; TWD: NT$; AUD: A$; CAD: C$; EUR: €; GBP: £; CNY JPY: ¥
    CNY: RMB; INR: ₹; KRW: ₩; RUB: ₽; percent: %; celsius -: C; fahrenheit -: F; permille: ‰
    celsius: °C, ℃; fahrenheit: °F, ℉; celsius fahrenheit: °; millimeter: mm; centimeter: cm; meter: m
    kilometer: km, kph; nanometer: nm; mile: mph; milligram: mg; gram: g; kilogram: kg, kgs
    pound: lb, lbs; ounce: oz; milliliter: ml; liter: l, L; square-meter: m², ㎡, m2
    square-kilometer: km², km2; cubic-meter: m³, m3; kilobyte: kb; megabyte: mb; gigabyte: gb
    gigabyte generation: G; terabyte: tb; watt: W; kilowatt: kw; megawatt: MW; kilowatt-hour: kwh
    hertz: hz; megahertz: mhz; gigahertz: ghz; volt: V; millisecond: ms; hectare: ha; mile: mi
    minute: min; hour: h; kilocalorie: kcal"""
_EVERYDAY = {
    "en": f"""
        {DOLLARS}: dollar, dollars, buck, bucks; USD: U.S. dollars; GBP pound: pound, pounds
        GBP: quid, pounds sterling; CNY: yuan, renminbi; JPY: yen; KRW -: won; INR: rupee, rupees
        CHF: francs; RUB: rubles, roubles; cent: cent, cents, pence, penny; GBP -: sterling
        kilogram: kilo, kilos; tonne: ton, tons
        percent: per cent, pct, percentage point, percentage points; celsius fahrenheit: degree, degrees
        celsius: Celsius, degrees C, degrees centigrade; fahrenheit: Fahrenheit, degrees F; foot: ft
        jin: jin; mu: mu; li: li; square-meter: sq m; square-kilometer: sq km; square-foot: sq ft
        square-mile: sq mi; minute: mins; hour: hrs; second: secs; kilocalorie: calories
        age year: years old, year old, year olds, years of age; day -: night, nights""",
    "de": f"""
        {DOLLARS}: Dollar; GBP pound: Pfund; CNY: Yuan; JPY: Yen; CHF: Franken; cent: Cent; kilogram: Kilo
        celsius fahrenheit: Grad; age year: Jahre alt, jährig; day: tägig; hour: stündig; week: wöchig
        month: monatig; minute: minütig; percent: prozentig; kilometer: Stundenkilometer; inch: Zoll""",
    "zh": """
        CNY TWD: 元, 块钱; CNY -: 块; CNY: 元人民币; USD: 美金; HKD: 港币; AUD: 澳元; CAD: 加元; SGD: 新元
        TWD: 台币; INR: 卢比; RUB: 卢布; CHF: 法郎; cent: 美分, 便士, 欧分; kilometer: 千米; meter: 公尺
        centimeter: 公分; inch: 寸; generation -: 代; yard -: 码; li -: 里; kilogram: 公斤; jin: 斤
        tonne: 吨; mu: 亩; liter: 公升; square-meter: 平米; square-kilometer: 平方千米
        kilocalorie: 卡路里, 大卡; celsius fahrenheit kilowatt-hour: 度; percent: 百分点; age -: 岁, 周岁
        second: 秒; minute cent -: 分; hour: 钟头; day: 日, 工作日; week: 星期, 礼拜
        year -: 周年, 年度, 年级, 财年; day -: 晚, 夜; megabyte megawatt -: 兆; watt: 瓦; volt: 伏""",
}
_EVERYDAY_SCALES = {
    "en": {"hundred": 2, "dozen": 0, "mn": 6, "mln": 6, "bn": 9, "bln": 9, "tn": 12},
    "de": {"hundert": 2, "mio": 6, "mrd": 9},
    "zh": {"十": 1, "百": 2, "千": 3, "十万": 5, "百万": 6, "千万": 7, "万万": 8}
    | {"十亿": 9, "百亿": 10, "千亿": 11},
}
_LOCALES = {"en": ("en", "en_GB"), "zh": ("zh", "zh_Hant")}
_CURRENCIES = f"{DOLLARS} TWD EUR GBP CNY JPY KRW INR RUB CHF BRL MXN ZAR THB SEK NOK DKK PLN TRY"
# Enough to read the names in this package. OpenCC takes far longer to load than a sentence to translate.
SIMPLIFIED = str.maketrans(
    "萬億兩點塊錢幣歐鎊圓盧噸畝裡歲鐘個時週禮級號頭紀攝華釐納負餘幾數雙倆對隻張條輛層種間歷後兒現凈碼侖節萊韓麼頃",
    "万亿两点块钱币欧镑元卢吨亩里岁钟个时周礼级号头纪摄华厘纳负余几数双俩对只张条辆层种间历后儿现净码仑节莱韩么顷",
)
_REST_OF_WORD = lazy_pattern(r"(?V1)[\p{L}--\p{Han}]*")


def _locales(code: str) -> list[Locale]:
    return [Locale.parse(name) for name in _LOCALES.get(code, (code,)) if name and localedata.exists(name)]


def _key(name: str) -> str:
    """Case tells symbols apart, such as m and M, but not words."""
    name = regex.sub(r"[\s-]+", " ", name.translate(SIMPLIFIED)).strip()
    return name.lower() if len(name) > 1 else name


def _name(count: int, unit: str, locale: Locale) -> str:
    """A unit's name with the count in it, or a currency's without."""
    from babel.numbers import get_currency_name
    from babel.units import format_unit

    if unit in SIZES:
        return format_unit(count, f"{SIZES[unit][0]}-{unit}", "long", locale=locale)
    return get_currency_name(unit, count, locale)


def _names_in_cldr(code: str) -> Iterator[tuple[str, str]]:
    for locale in _locales(code):
        for count in (1, 2) if code in WELL_KNOWN else (1, 2, 5):
            for unit in SIZES:
                if unit not in _NOT_IN_CLDR and (unit, code) != ("decade", "zh"):
                    with suppress(ValueError):  # the language has no name for it
                        yield unit, _name(count, unit, locale)
            for currency in _CURRENCIES.split():
                yield from ((currency, name) for name in (currency, _name(count, currency, locale)))


@cache
def units(code: str) -> dict[str, frozenset[str]]:
    """The units that each spelling may stand for. An empty name means that it may be no unit."""
    table = defaultdict(set)
    for unit, name in _names_in_cldr(code):
        table[_key(regex.sub(r"\d+\s?[个個]?", "", name))].add(unit)
    for meanings, spellings in regex.findall(r"([^:;\n]+):([^;\n]+)", _EVERYWHERE + _EVERYDAY.get(code, "")):
        for spelling in spellings.split(","):
            table[_key(spelling)].update(unit.strip("-") for unit in meanings.split())
    table.pop("try", None)  # the lira's code
    return {name: frozenset(meanings) for name, meanings in table.items()}


@cache
def _longest_names(code: str) -> dict[str, int]:
    """The length of the longest that begins with each two characters."""
    return {name[:2]: len(name) for name in sorted(units(code), key=len)}


def unit_at(text: str, start: int, code: str) -> tuple[frozenset[str], int]:
    """The units that the longest name at `start` stands for, and where it ends."""
    table, words = units(code), text[start : start + 24].replace("-", " ")
    for length in range(min(len(words), _longest_names(code).get(words[:2].lower(), 1)), 0, -1):
        name = words[:length].lower() if length > 1 else words[0]
        if name not in table:
            continue
        ending = _REST_OF_WORD.match(text, start + length)
        rest = ending[0] if ending and name[-1].isalpha() and not HAN.match(name[-1]) else ""
        if not rest or (code not in ("en", "zh") and length > 2 and len(rest) <= 2):  # Metern, Tagen
            return table[name], start + length + len(rest)
    return frozenset(), start


@cache
def scales(code: str) -> dict[str, int]:
    """The words for thousand, million and so on, and their values."""
    table = {word: 10**zeros if zeros else 12 for word, zeros in _EVERYDAY_SCALES.get(code, {}).items()}
    for locale in _locales(code)[:1]:
        for patterns in locale.compact_decimal_formats.get("long", {}).values():
            for size, pattern in patterns.items():
                if found := regex.fullmatch(r"0\s?(\p{L}[\p{L}\p{M} ]*)", pattern.pattern):
                    table[found[1].lower().translate(SIMPLIFIED)] = int(size)
    return table


def written(value: Decimal, language: Language) -> str:
    """A large round number as the language writes it, such as 1.5 million or 150万. Others stay in digits."""
    from babel.numbers import format_compact_decimal

    locales = _locales(language.code)
    if not locales or value < 10**6 or len(value.normalize().as_tuple().digits) > 4:
        return f"{value:,f}" if language.code == "en" and value >= 10**4 else f"{value:f}"
    locale = locales[-1 if language.script == "Hant" else 0]
    return format_compact_decimal(value, format_type="long", locale=locale, fraction_digits=3)


def with_unit(figure: str, unit: str, language: Language) -> str:
    """Such as 250 grams. Empty where CLDR has no name for the unit, or the language is not well known."""
    if language.code not in WELL_KNOWN:
        return ""
    locale, count = _locales(language.code)[-1 if language.script == "Hant" else 0], 1 + (figure != "1")
    if unit in _CURRENCIES.split():
        return figure + " " * language.spaced + _name(count, unit, locale)
    if unit not in SIZES or unit in _NOT_IN_CLDR:
        return ""
    return _name(count, unit, locale).replace(str(count), figure)


def is_symbol(name: str) -> bool:
    return _key(name) in units("")


@cache
def calendar(code: str) -> dict[str, tuple[int, str]]:
    """The names of months and weekdays, in lower case. Monday is 1."""
    table: dict[str, tuple[int, str]] = {}
    for locale in _locales(code):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                table |= {name: (n, MONTH) for n, name in locale.months[context][width].items()}
            table |= {name: (n + 1, WEEKDAY) for n, name in locale.days[context]["wide"].items()}
    return {name.lower().rstrip("."): meaning for name, meaning in table.items()}
