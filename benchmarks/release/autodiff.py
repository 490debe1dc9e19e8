"""Times autodiff_decoder against that of release 0.1.0, whose headers it takes from git.

Usage: autodiff.py [COMPILER [FLAG ...]]
"""

import math
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "575c932"
HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parents[1]


def timings(root: Path, program: Path) -> list[list[str]]:
    subprocess.run([*(sys.argv[1:] or ["g++"]), "-std=c++20", "-O2", "-march=native", "-DNDEBUG",
                    f"-I{root / 'include'}", "-isystem/usr/include/eigen3",
                    str(HERE / "autodiff.cpp"), "-o", str(program)], check=True)
    return [line.split() for line in subprocess.check_output([program], text=True).splitlines()]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        headers = subprocess.check_output(["git", "archive", RELEASE, "include"], cwd=REPOSITORY)
        subprocess.run(["tar", "-x"], input=headers, cwd=folder, check=True)
        rows = zip(timings(folder, folder / "released"), timings(REPOSITORY, folder / "present"))
    print("model     d  Jacobian, us  speed-up  gradient, us  speed-up")
    for old, new in sorted(rows, key=lambda pair: pair[0][0]):
        before, now = ([float(word) for word in row[2:]] for row in (old, new))
        if not all(math.isclose(a, b, rel_tol=1e-8) for a, b in zip(before[2:], now[2:])):
            sys.exit(f"the two differ: {old} and {new}")
        print(f"{new[0]:<8} {new[1]:>2} {now[0]:>13.1f} {before[0] / now[0]:>9.1f} "
              f"{now[1]:>13.1f} {before[1] / now[1]:>9.1f}")


if __name__ == "__main__":
    main()
