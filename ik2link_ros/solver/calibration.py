"""An arm in its drivers' terms: their joint names, their directions and their zeros."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .arm import Arm
from .chain import Bounds, Chain, Joint
from .geometry import ORIGIN, Transform, along
from .results import Joints, Refusal, Solution


class CalibratedArm(Arm):
    """The `model` arm, with driver = sign × model + offset for each joint.

    Its chain is in the drivers' terms too, so limits, keep-outs, messages and the URDF need no conversion.
    """

    def __init__(self, model: Arm, names: Sequence[str], signs: Joints, offsets: Joints) -> None:
        joints = map(_calibrated, model.chain.joints, names, signs, offsets)
        super().__init__(Chain(list(joints), model.chain.last_from_hand))
        self._model, self._signs, self._offsets = model, signs, offsets
        self.family, self.most_solutions = model.family, model.most_solutions
        self.posture_words, self.plane = model.posture_words, model.plane
        self.upright_rpy, self.mount_from_base = model.upright_rpy, model.mount_from_base
        if model.pitch_weights:
            self.pitch_weights = tuple(weight * sign for weight, sign in zip(model.pitch_weights, signs))

    def to_driver(self, q: Sequence[float]) -> Joints:
        return tuple([sign * value + offset for value, sign, offset in zip(q, self._signs, self._offsets)])

    def to_model(self, q: Sequence[float]) -> Joints:
        return tuple([sign * (value - offset) for value, sign, offset in zip(q, self._signs, self._offsets)])

    def solutions(self, goal: Transform, seed: Joints) -> list[Solution]:
        return self._for_driver(self._model.solutions(goal, self.to_model(seed)))

    def offers(self, goal: Transform, seed: Joints, bounds: Bounds) -> Iterator[list[Solution]]:
        lowers, uppers = map(self.to_model, zip(*bounds))
        in_model = [(min(ends), max(ends)) for ends in zip(lowers, uppers)]
        return map(self._for_driver, self._model.offers(goal, self.to_model(seed), in_model))

    def posture_at(self, q: Sequence[float]) -> str:
        return self._model.posture_at(self.to_model(q))

    def dexterity_at(self, q: Sequence[float]) -> float:
        return self._model.dexterity_at(self.to_model(q))

    def why_not(self, goal: Transform) -> Refusal:
        return self._model.why_not(goal)

    def _for_driver(self, solutions: list[Solution]) -> list[Solution]:
        return [Solution(self.to_driver(q), posture) for q, posture in solutions]


def _calibrated(joint: Joint, name: str, sign: float, offset: float) -> Joint:
    lower, upper = sorted((sign * joint.lower + offset, sign * joint.upper + offset))
    origin = joint.origin @ joint.motion(-sign * offset)
    return replace(joint, name=name, origin=origin, axis=along(ORIGIN, joint.axis, sign), lower=lower, upper=upper)
