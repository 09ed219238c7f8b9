"""`ik2link fk`: the hand's pose at some joint values."""

from argparse import Namespace

from ..solver import Refusal, Solution
from .checker import TargetChecker
from .named_arm import named_arm
from .output import SOLVED, fixed, print_table, tell, to_json


def fk(options: Namespace) -> int:
    checker = TargetChecker(named_arm(options).configuration.settings, options)
    arm, (length, angle) = checker.arm, checker.units
    q = checker.joints("fk", options.q)
    hand = checker.frame_from_base @ arm.chain.skeleton(q).hand
    posture, dexterity = arm.posture_at(q), arm.dexterity_at(q)
    if options.json:
        answer = {
            "units": checker.units.names(),
            "position": list(map(length.from_si, hand.translation)),
            "rpy": list(map(angle.from_si, hand.rpy())),
            "quaternion": hand.quaternion(),
            "posture": posture,
            "dexterity": dexterity,
        }
        print(to_json(answer))
    else:
        rows = [
            ["x", "y", "z", "roll", "pitch", "yaw", "posture", "dexterity"],
            [*[length.name] * 3, *[angle.name] * 3, "", ""],
            [*map(length.show, hand.translation), *map(angle.show, hand.rpy()), posture, fixed(dexterity, 3)],
        ]
        print_table(rows, numeric=[*range(6), 7])
    # The pose is still the answer, but degrees that were read as radians should not pass unremarked.
    if joint := checker.settings.far_past_limit(q):
        tell(f"ik2link: this puts {checker.units.detail(joint)}; check the units")
    elif isinstance(refusal := checker.refuse(Solution(q, posture)), Refusal):
        tell(f"ik2link: the node would not go there ({refusal.reason}): {checker.units.detail(refusal)}")
    return SOLVED
