"""edit_model.py IN OUT STATEMENT...: runs statements on a model's JSON."""

import json
import random
import sys

with open(sys.argv[1]) as file:
    model = json.load(file)
phase = model["plan"]["compile"]


def shuffle(seed):
    """Any subset of the slots, in any order."""
    rng = random.Random(seed)
    slots = phase["ordering"]
    phase["ordering"] = rng.sample(slots, rng.randint(0, len(slots)))


def parameter(name, value):
    model["vocabulary"]["parameters"].append({"name": name, "values": [value]})
    return {name: value}


def setting(name, value):
    phase.setdefault("parameters", {}).update(parameter(name, value))


def drop(*passes):
    phase["ordering"] = [slot for slot in phase["ordering"]
                         if slot.split(".")[0] not in passes]


def add(name, nesting, after=None):
    """Runs one more pass: last, or after the slot `after`."""
    model["vocabulary"]["slots"].append(
        {"id": name, "pass": name, "nesting": nesting, "optional": True})
    slots = phase["ordering"]
    slots.insert(slots.index(after) + 1 if after else len(slots), name)


def term(weight, *atoms):
    model["spectrum"]["terms"].append({"weight": weight, "atoms": atoms})


for statement in sys.argv[3:]:
    exec(statement)
with open(sys.argv[2], "w") as file:
    json.dump(model, file)
