"""What a recording's file name says about it."""

import re
from datetime import datetime

_STAMP = re.compile(r"(?<!\d)((?:19|20)\d{6})[_T$-](\d{6})(?!\d)(Z|[+-]\d{4}(?!\d))?")


def start_in(name: str) -> datetime | None:
    if not (stamp := _STAMP.search(name)):
        return None
    try:
        return datetime.fromisoformat("{}T{}{}".format(*stamp.groups("")))
    except ValueError:
        return None
