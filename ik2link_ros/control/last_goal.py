"""What a target leaves open is taken from the goal before it, not from the feedback, so that it cannot drift."""

import math

from ..planning.request import MoveRequest
from ..solver.geometry import NO_ROTATION, Transform
from ..solver.results import Joints
from .inbox import Goal
from .joint_targets import JointGoal
from .settings import Settings

_SAME_PLACE = 0.25
"""In reaches. Targets this near one another share an anchor for the spare joints."""


class LastGoal:
    def __init__(self) -> None:
        self._q: Joints | None = None
        self._anchor: Joints | None = None
        self._hand = Transform()

    def request(
        self, goal: Goal | JointGoal, straight: bool, settings: Settings, moving: bool, current: Joints
    ) -> MoveRequest:
        if not isinstance(goal, Goal):
            staying = current if moving else self.joints(settings, current)
            q = tuple([goal.get(index, value) for index, value in enumerate(staying)])
            return MoveRequest(settings.arm.chain.skeleton(q).hand, joints=q)
        arm = settings.arm if goal.rotation else settings.arm.for_points
        rotation, anchor = goal.rotation, None
        if arm.takes_pose or arm.redundant or arm.holds_pitch:
            kept = self._holds(settings, moving, current)
            if rotation is None and arm.takes_pose:
                rotation = (self._hand if kept else arm.chain.skeleton(current).hand).rotation
            if kept and not arm.redundant:
                anchor = self._q
            elif kept and math.dist(goal.position, self._hand.translation) < _SAME_PLACE * arm.reach:
                anchor = self._anchor
        pose = Transform(rotation or NO_ROTATION, goal.position)
        is_point = goal.rotation is None
        return MoveRequest(pose, straight, None, goal.left_out, is_point, anchor, goal.rounding, poses=goal.poses)

    def joints(self, settings: Settings, current: Joints) -> Joints:
        """Of an arm at rest: where it was sent, if it has only sagged from there."""
        return self._q if self._q and self._holds(settings, False, current) else current

    def remember(self, request: MoveRequest, q: Joints, settings: Settings) -> MoveRequest:
        """Gives the request as the same target would make it now."""
        arm = request.solver(settings.arm)
        self._q, self._anchor = q, (request.anchor if arm.redundant else None) or q
        self._hand = arm.chain.skeleton(q).hand
        if not request.straight and math.dist(self._hand.rotation, request.goal.rotation) < 1e-8:
            self._hand = request.goal  # or rounding would add up
        if request.is_point and arm.takes_pose:
            return request._replace(goal=request.goal._replace(rotation=self._hand.rotation))
        return request

    def _holds(self, settings: Settings, moving: bool, current: Joints) -> bool:
        return self._q is not None and (moving or max(settings.gaps(current, self._q)) <= 5 * settings.goal_tolerance)
