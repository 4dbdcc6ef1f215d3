"""What the names of columns, JSON keys and files say about their contents."""

import re
from functools import lru_cache
from pathlib import PurePath
from typing import Literal

Role = Literal["time", "sensor", "measure", "value", "unit", "zone", "counter", "label"]

_ROLES: dict[Role, str] = {
    "zone": "time ?zone|tz|utc offset",
    "time": r"((local|utc|gmt|unix|epoch|iso|sample|reading|measurement|observation|event|log) ?)?"
    "(time ?stamp|date ?time|date|time|ts|dt|t|day|epoch|unix|utc|when|at)"
    "( ?(and time|time|stamp|utc|gmt|local|iso|iso8601|epoch|unix|s|ms|us|ns|sec|seconds|millis))*"
    "|(measured|observed|recorded|received|sampled|logged|created) ?(at|on)?"
    "|last (changed|updated|seen|reported)|tst"
    "|zeit(stempel|punkt)?|(mess )?datum( zeit| uhrzeit)?|uhrzeit"
    "|fecha( hora)?|hora|ora|(date )?heure|horodatage|tijd|tid",
    "sensor": "(sensor|device|station|node|entity|logger|meter|probe|site|host|machine|channel)"
    "( ?(id|name))?|location|room|topic|mac( address)?|dev ?eui|ort|raum|gerät|capteur",
    "measure": "name|metric( name)?|measure(ment)?|parameter|variable|field|quantity|key|tag"
    "|tag ?name|(sensor |reading )?type|series|messgröße",
    "value": "value|state|reading|val|wert|messwert|valeur|valor",
    "unit": "units?|uom|unit of measurement|einheit|unité",
    "counter": "|record( no| number)?|row( no| number)?|index|unnamed 0|nr|entry id",
    # Text that may look like a number.
    "label": "(.* )?(id|serial( number)?|sn|mac|address|version|firmware|imei|eui|zip)",
}
_COPY_MARK = r"(?:[ _-]+copy(?: \d+)?| ?\(\d+\))$"
_DATE = r"(?<![^\W_])(?:19|20)\d\d[-_]?(?:0[1-9]|1[0-2])(?:[-_]?[0-3]\d(?:[T_-][\d:_-]{4,8}Z?)?)?$"
_EXTENSIONS = r"(?:\.(?:csv|tsv|tab|txt|dat|log|jsonl?|ndjson|senml|lp|gz|zst|bak|old))+"


def words(name: str) -> str:
    """`sensorId`, `Sensor_ID` and `sensor id` are all "sensor id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role | None:
    if name.strip() in ("No", "No."):  # In capitals it is nitric oxide.
        return "counter"
    plain = words(name[:100])
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, plain)), None)


def unrotated(name: str) -> str:
    """A file's path without its extensions, or what rotation adds after them."""
    return re.sub(_EXTENSIONS + r"(?:[.-][\d-]+(?:\.gz|\.zst)?)?$", "", name, flags=re.I)


def sensor_of_file(name: str) -> str:
    """A file's name without what changes as it is rotated, copied or started anew each day."""
    path = PurePath(name)
    stem = re.sub(_DATE, "", re.sub(_COPY_MARK, "", unrotated(path.name), flags=re.I))
    return stem.strip(" ._-") or path.parent.name or "sensor"
