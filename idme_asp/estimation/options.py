"""What a user may choose about an estimate."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from idme_asp.inference.settings import Settings
from idme_asp.kernel.rulebook import checked_rules
from idme_asp.search.budget import Budget


@dataclass(frozen=True)
class Options:
    rules: Iterable[str] | None = None
    time_limit: float = 60
    effort: float = 1
    avoid: Iterable[str] = ()
    learner: Any = None
    reference: Mapping[str, object] = field(default_factory=dict)
    settings: Settings = Settings()
    progress: bool = False
    among: str | None = None  # "treated" or "untreated"

    def __post_init__(self) -> None:
        self.settings.checked()
        Budget(self.time_limit, self.effort)  # checks them
        # They serve several searches, so a generator must be spent now.
        for key in ("rules", "avoid"):
            if isinstance(names := getattr(self, key), Iterable) and not isinstance(names, str):
                object.__setattr__(self, key, tuple(names))
        checked_rules(self.rules)


def is_watched() -> bool:
    """Whether someone would see a progress bar: in a terminal or a notebook."""
    return "ipykernel" in sys.modules or sys.stderr is not None and sys.stderr.isatty()
