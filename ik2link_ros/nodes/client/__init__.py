"""`ArmClient`: the arm's verbs, for a node of your own."""

from .arm import ArmClient
from .link import Outcome

__all__ = ["ArmClient", "Outcome"]
