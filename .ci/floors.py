"""Print pip constraints that hold each dependency to the lowest version that is declared."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
groups = [project["dependencies"], *project["optional-dependencies"].values()]
floors = (re.match(r"([\w-]+)(?:\[.*\])?>=([\d.]+)", line) for group in groups for line in group)
print(*sorted({f"{floor[1]}=={floor[2]}" for floor in floors if floor}), sep="\n")
print("pyparsing<3.3")  # Later ones warn about the calls that the lowest matplotlib makes.
