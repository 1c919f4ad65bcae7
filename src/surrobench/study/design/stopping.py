"""Whether further calls are likely to gain much."""

from surrobench.core.archive import Archive

SETTLED = "further calls are unlikely to gain much"


class Advice:
    def is_settled(self, archive: Archive) -> bool:
        return False
