"""`ClosedForm` for many poses at once, away from singular poses. The names are those used there."""

import numpy as np

from ..geometry import wrap_all
from .ideal_wrist import IdealWrist

_EITHER_WAY = np.array([[1.0], [-1.0]])


def solve_many(ideal: IdealWrist, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`q[n, 8, 6]`, `valid[n, 8]` and each pose's margin. Where that is tiny, ask `ClosedForm` instead.

    Arrays are laid out [side, elbow, wrist, pose], so that NumPy's inner loops are the long ones.
    """
    _, forward, sideways, upper, fore, droop, senses, zeros, _ = ideal
    in_hand = ideal.wrist_in_hand().matrix()[:, [0, 1, 3]]
    in_base = (poses.reshape(-1, 4) @ in_hand).reshape(-1, 4, 3).transpose(1, 2, 0)
    upright = ideal.base_from_upright.inverse().matrix()[:3] @ in_base.reshape(4, -1)
    (ax, bx, x), (ay, by, y), (az, bz, z) = upright.reshape(3, 3, -1)
    # Beyond the reach it does not matter how far, and squares must not overflow.
    far = 2.0 * (abs(forward) + abs(sideways) + upper + fore)
    x, y, z = (np.clip(part, -far, far) for part in (x, y, z))

    radius = np.sqrt(x * x + y * y)
    clear = radius - abs(sideways)
    out = np.sqrt(np.maximum(clear, 0.0) * (radius + abs(sideways))) * _EITHER_WAY
    yaw = np.arctan2(y * out - x * sideways, x * out + y * sideways)
    out = out - forward

    outer, inner, span = upper + fore, abs(upper - fore), np.sqrt(out * out + z * z)
    slack = np.minimum(outer - span, span - inner)
    reached = (clear > 0.0) & (slack > 0.0)
    to_outer = np.sqrt(np.maximum(outer - span, 0.0) * (outer + span))
    to_inner = np.sqrt(np.maximum(span - inner, 0.0) * (span + inner))
    elbow = -2.0 * np.arctan2(to_outer, to_inner)[:, None] * _EITHER_WAY
    lift = np.arctan2(to_outer * to_inner, span * span + (upper - fore) * outer)
    shoulder = np.arctan2(z, out)[:, None] + lift[:, None] * _EITHER_WAY

    c, s = np.cos(yaw)[:, None], np.sin(yaw)[:, None]
    a_out, a2, b_out, b2 = c * ax + s * ay, c * ay - s * ax, c * bx + s * by, c * by - s * bx
    elevation = shoulder + elbow + droop
    c, s = np.cos(elevation), np.sin(elevation)
    a1, a3, b1, b3 = c * a_out + s * az, c * az - s * a_out, c * b_out + s * bz, c * bz - s * b_out
    sine = np.sqrt(a2 * a2 + a3 * a3)
    roll, bend = np.arctan2(a2, -a3), np.arctan2(sine, a1)
    spin = np.arctan2(sine * sine * b1 - a1 * (a2 * b2 + a3 * b3), a2 * b3 - a3 * b2)

    q = np.empty((2, 2, 2, 6, len(poses)))
    by_wrist = [
        (yaw[:, None],),
        (shoulder,),
        (elbow,),
        (roll, roll + np.pi),
        (-bend, bend),
        (spin, spin + np.pi),
    ]
    for joint, angles in enumerate(by_wrist):
        values = [wrap_all(senses[joint] * (angle - zeros[joint])) * reached[:, None] for angle in angles]
        q[:, :, 0, joint], q[:, :, 1, joint] = values[0], values[-1]
    least_sine = np.where(reached, sine.min(axis=1), 1.0)
    margin = np.minimum(np.abs(clear), np.minimum(np.abs(slack), least_sine).min(axis=0))
    return q.reshape(8, 6, -1).transpose(2, 0, 1), np.repeat(reached.T, 4, axis=1), margin
