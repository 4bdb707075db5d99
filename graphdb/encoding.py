"""Property values as JSON can hold them, and back, with nothing lost."""

import base64
from typing import Any

import numpy as np
import pytz
from neo4j import spatial, time


def encoded(value: Any) -> Any:
    """A value as JSON can hold it. No property is a map, so a map can stand for the types that JSON lacks."""
    match value:
        case str() | int() | dict():
            return value
        case spatial.Point():
            return {"point": [value.srid, *value]}
        case time.Duration():
            return {"Duration": [value.months, value.days, value.seconds, value.nanoseconds]}
        case time.Date() | time.Time() | time.DateTime():
            return {
                type(value).__name__: value.iso_format(),
                "zone": getattr(getattr(value, "tzinfo", None), "zone", None),
            }
        case list():
            return [encoded(each) for each in value]
        case bytes():
            return {"bytes": base64.b64encode(value).decode()}
        case float() if not np.isfinite(value):
            return {"float": str(value)}
    return value


def decoded(value: Any) -> Any:
    match value:
        case list():
            return [decoded(each) for each in value]
        case {"float": text}:
            return float(text)
        case {"bytes": text}:
            return base64.b64decode(text)
        case {"point": [srid, *place]}:
            return (spatial.WGS84Point if srid in (4326, 4979) else spatial.CartesianPoint)(place)
        case {"Duration": [months, days, seconds, nanoseconds]}:
            return time.Duration(months=months, days=days, seconds=seconds, nanoseconds=nanoseconds)
        case {"DateTime": text, "zone": zone}:
            moment = time.DateTime.from_iso_format(text)
            return moment.astimezone(pytz.timezone(zone)) if zone else moment
        case {"Date": text}:
            return time.Date.from_iso_format(text)
        case {"Time": text}:
            return time.Time.from_iso_format(text)
    return value
