"""A cluster of stars under its own gravity, by leapfrog steps: python examples/nbody.py"""

import math

import numpy as np

import openclc_py as oc

SOFTENING = 0.1  # Bounds the force in a close encounter, and makes a star's pull on itself zero.


@oc.kernel
def kick(position, velocity, mass, dt):
    i = oc.global_id(0)
    x, y, z = position[i]
    ax = ay = az = 0.0
    for j in range(len(mass)):
        dx, dy, dz = position[j, 0] - x, position[j, 1] - y, position[j, 2] - z
        squared = dx * dx + dy * dy + dz * dz + SOFTENING**2
        pull = mass[j] / (squared * math.sqrt(squared))
        ax += pull * dx
        ay += pull * dy
        az += pull * dz
    velocity[i, 0] += dt * ax
    velocity[i, 1] += dt * ay
    velocity[i, 2] += dt * az


# A kernel of its own, since no star may move while others still read its position.
@oc.kernel
def drift(position, velocity, dt):
    axis, i = oc.global_id(0), oc.global_id(1)
    position[i, axis] += dt * velocity[i, axis]


def simulate(position, velocity, mass, dt, steps):
    # Device arrays, so that nothing is copied between steps.
    position, velocity, mass = (oc.array(a, dtype=np.float32) for a in (position, velocity, mass))
    for _ in range(steps):
        drift.over(3, mass.size)(position, velocity, dt / 2)
        kick.over(mass.size)(position, velocity, mass, dt)
        drift.over(3, mass.size)(position, velocity, dt / 2)
    return position.get(), velocity.get()


def simulate_in_numpy(position, velocity, mass, dt, steps):
    for _ in range(steps):
        position = position + dt / 2 * velocity
        apart = position - position[:, None]
        pull = mass / ((apart**2).sum(axis=2) + SOFTENING**2) ** 1.5
        velocity = velocity + dt * np.einsum("ij,ijk->ik", pull, apart)
        position = position + dt / 2 * velocity
    return position, velocity


if __name__ == "__main__":
    n, rng = 200, np.random.default_rng(0)
    stars = rng.normal(0, 1, (n, 3)), rng.normal(0, 0.3, (n, 3)), rng.uniform(0.5, 1.5, n) / n
    found = simulate(*stars, dt=0.02, steps=50)
    np.testing.assert_allclose(found, simulate_in_numpy(*stars, dt=0.02, steps=50), atol=1e-4)
    print("Passed on", oc.device().name)
