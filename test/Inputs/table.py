"""table.py: writes passes.txt, and data.csv with a planted function."""

import random

NAMES = ["wash", "dry", "fold", "iron", "=stärch", "-sort,\"well\""]
rng = random.Random(1)


def cost(order):
    def before(first, second):
        return (first in order and second in order
                and order.index(first) < order.index(second))
    return (1000.25 - 300 * ("wash" in order) + 200 * ("iron" in order)
            - 150 * before("fold", "dry") + 50 * (NAMES[4] in order)
            + 25 * (NAMES[5] in order) + rng.randrange(100) / 64)


with open("passes.txt", "w", encoding="utf-8") as passes:
    passes.write("\n".join(NAMES) + "\n")
with open("data.csv", "w", encoding="utf-8") as data:
    data.write("ordering,value\n")
    for _ in range(200):
        order = rng.sample(NAMES, rng.randint(0, len(NAMES)))
        cell = " ".join(order).replace('"', '""')
        data.write(f'"{cell}",{cost(order)}\n')
