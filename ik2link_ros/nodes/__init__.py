"""The only code that imports ROS: thin adapters from messages to `control` and back.

`ArmClient` and `Outcome` are public. The modules behind them are not.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .client import ArmClient, Outcome

__all__ = ["ArmClient", "Outcome"]


def __getattr__(name: str) -> Any:
    # Imported on demand, so that `main` can take over the signals, and explain a missing ROS, first.
    if name in __all__:
        from . import client

        return getattr(client, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
