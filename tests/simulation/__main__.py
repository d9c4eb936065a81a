"""Run many schedules: `python -m tests.simulation COUNT [FIRST_SEED]`."""

import sys

from tests.simulation.schedule import violation

count = int(sys.argv[1])
first = int(sys.argv[2]) if sys.argv[2:] else 0
violations = 0
for found in filter(None, map(violation, range(first, first + count))):
    violations += 1
    print(found, flush=True)
print(f"{count} schedules, {violations} with a violation")
sys.exit(bool(violations))
