"""A URDF's tree of links, and the way through it from a base to a tip."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from ..errors import Ik2linkError

_MOST_LISTED = 20


class Edge(NamedTuple):
    """A <joint>, as far as the tree needs to know it."""

    name: str
    parent: str
    child: str
    element: Element

    @property
    def fixed(self) -> bool:
        return self.element.get("type") == "fixed"


class Tree:
    """Raises unless every joint joins two declared links, with no loop."""

    def __init__(self, robot: Element) -> None:
        self.links = {link.get("name", ""): link for link in robot.findall("link")}
        self.below: dict[str, list[Edge]] = {name: [] for name in self.links}
        self._above: dict[str, Edge] = {}
        for element in robot.findall("joint"):
            edge = Edge(element.get("name", ""), self._end(element, "parent"), self._end(element, "child"), element)
            if edge.child in self._above:
                raise Ik2linkError(
                    f"the URDF has a loop: link {edge.child!r} is the child of both "
                    f"{self._above[edge.child].name!r} and {edge.name!r}"
                )
            self._above[edge.child] = edge
            self.below[edge.parent].append(edge)
        self.joints = {edge.name: edge for edge in self._above.values()}
        self._roots = [link for link in self.below if link not in self._above]
        if rootless := self.below.keys() - self._moving_joints_to(self._roots).keys():
            raise Ik2linkError(f"the URDF has a loop: no root link leads to {_listed(sorted(rootless))}")

    def way(self, base_link: Any, tip_link: Any) -> tuple[str, list[Edge], list[Edge]]:
        """The base, and the joints from the last link that the two ends share: fixed ones to it, and those to the tip.

        An end that is None or empty is chosen, if there is one sensible choice.
        """
        base, tip = self._link("base_link", base_link), self._link("tip_link", tip_link)
        tip = tip or self._only_tip([self.bolted_to(base)] if base else self._roots)
        to_tip = self._from_root(tip)
        base = base or _usual_base(to_tip, tip)
        to_base = self._from_root(base)
        if (to_base[0].parent if to_base else base) != (to_tip[0].parent if to_tip else tip):
            raise Ik2linkError(f"no joints lead from base_link {base!r} to tip_link {tip!r}")
        shared = sum(a is b for a, b in zip(to_base, to_tip))
        if moving := [edge.name for edge in to_base[shared:] if not edge.fixed]:
            raise Ik2linkError(
                f"tip_link {tip!r} is not beyond base_link {base!r}: the way there goes back through "
                f"joint {moving[-1]!r}; are the two swapped?"
            )
        return base, to_base[shared:], to_tip[shared:]

    def bolted_from(self, start: str) -> Iterator[tuple[str, Edge]]:
        """Each fixed joint of the piece that holds a link, with its end that is nearer that link."""
        queue, seen = [start], {start}
        for link in queue:
            for edge in (*self.below[link], *filter(None, [self._above.get(link)])):
                if edge.fixed and (other := edge.child if edge.parent == link else edge.parent) not in seen:
                    queue.append(other)
                    seen.add(other)
                    yield link, edge

    def _end(self, joint: Element, role: str) -> str:
        element = joint.find(role)
        link = None if element is None else element.get("link")
        if link is None:
            raise Ik2linkError(f"joint {joint.get('name')!r} is missing its {role} link")
        if link not in self.below:
            raise Ik2linkError(f"link {link!r}, the {role} of joint {joint.get('name')!r}, is missing from the URDF")
        return link

    def _link(self, argument: str, name: Any) -> str:
        if name is None or name == "":
            return ""
        if not isinstance(name, str) or name not in self.below:
            nearest = get_close_matches(str(name)[:100], [link[:100] for link in self.below][:1000], n=1)
            hint = f"did you mean {nearest[0]}? Its" if nearest else "its"
            raise Ik2linkError(f"{argument} {name!r} is missing from the URDF; {hint} links are {_listed(self.below)}")
        return name

    def _only_tip(self, starts: list[str]) -> str:
        """`tool0`, which is ROS-Industrial's name for the hand; or the one end that a joint moves; or `flange`."""
        moved = [link for link, count in self._moving_joints_to(starts).items() if count]
        if "tool0" in moved:
            return "tool0"
        ends = [link for link in moved if not self.below[link]]
        if not ends:
            raise Ik2linkError("the URDF has no moving joint beyond its base link")
        if len(ends) == 1:
            return ends[0]
        if "flange" in moved:
            return "flange"
        # Where the ends are fingers, the hand is the link that they part from.
        forks = [link for link in moved if len(self.below[link]) > 1]
        wrists = f", or to a link that they part from: {_listed(forks)}" if forks else ""
        raise Ik2linkError(f"the URDF has several ends; set tip_link to one of {_listed(ends[::-1])}{wrists}")

    def _moving_joints_to(self, starts: list[str]) -> dict[str, int]:
        """Each link at or below the starts, the nearest first, with how many moving joints lead there."""
        counts, queue = dict.fromkeys(starts, 0), list(starts)
        for link in queue:
            for edge in self.below[link]:
                counts[edge.child] = counts[link] + (not edge.fixed)
                queue.append(edge.child)
        return counts

    def bolted_to(self, link: str) -> str:
        """The link nearest the root that moves as one with this."""
        while link in self._above and self._above[link].fixed:
            link = self._above[link].parent
        return link

    def _from_root(self, link: str) -> list[Edge]:
        edges = []
        while link in self._above:
            edges.append(self._above[link])
            link = edges[-1].parent
        return edges[::-1]


def _usual_base(to_tip: list[Edge], tip: str) -> str:
    """`base_link` if no joint of the arm comes before it, or else the root."""
    for edge in to_tip:
        if edge.parent == "base_link":
            return edge.parent
        if not edge.fixed and edge.element.get("type") not in ("floating", "planar"):
            break
    return to_tip[0].parent if to_tip else tip


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(list(names)[:_MOST_LISTED]) + more or "none"
