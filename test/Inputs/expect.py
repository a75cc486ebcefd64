"""expect.py FILE.json CONDITION...: checks conditions on the file's keys."""

import json
import sys

with open(sys.argv[1]) as file:
    fields = json.load(file)
for condition in sys.argv[2:]:
    if not eval(condition, dict(fields)):
        sys.exit(f"not true: {condition}\nof {fields}")
