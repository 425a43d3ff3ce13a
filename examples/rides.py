"""Writes rides.csv: a made-up morning of ride requests, with traffic that peaks at half past eight.

Run it as `python3 examples/rides.py > examples/rides.csv`.
"""

import math
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

START = datetime(2024, 3, 1, 6, tzinfo=UTC)
MINUTES = 300
# How much of their speed cars lose at the peak.
DISTRICTS = {"Midtown": 0.9, "Soho": 0.7, "Harlem": 0.45}


def ride(dice: random.Random, rider: int) -> Iterator[tuple[int, str]]:
    """One request, the driver's position each half minute on the way to it, and how it ends."""
    second = dice.randrange((MINUTES - 25) * 60)
    district = dice.choice(list(DISTRICTS))
    who = f"d{dice.randrange(40)},r{rider},{district}"
    yield second, f"Request,{who},"
    metres, patience = dice.uniform(700, 1500), dice.randint(12, 30)
    while metres > 0 and patience > 0:
        second, patience = second + 30, patience - 1
        jam = DISTRICTS[district] * math.exp(-(((second / 60 - 150) / 55) ** 2))
        speed = round(dice.uniform(6, 36) * (1 - jam))
        metres -= speed / 3.6 * 30
        yield second, f"Travel,{who},{speed}"
    yield second + 20, f"{'Cancel' if metres > 0 else 'Pickup'},{who},"


def main() -> None:
    dice = random.Random(1)
    print("time,type,driver,rider,district,speed")
    for second, rest in sorted(
        event for rider in range(150) for event in ride(dice, rider)
    ):
        print(f"{START + timedelta(seconds=second):%Y-%m-%d %H:%M:%S},{rest}")


if __name__ == "__main__":
    main()
