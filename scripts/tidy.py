"""Runs clang-tidy on the build's sources, or on those whose paths match an argument.

Nearly all of its time goes to parsing headers, so the sources of a target are joined and checked
together. One that draws any message there, which a clash of private names can also cause, is
checked again alone, and only that counts.
"""

import bisect
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from tempfile import NamedTemporaryFile

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
MOST_IN_A_BATCH = 16
# What a source declares at the start of a line, or takes from an enumeration.
DECLARED = re.compile(
    r"^(?:using enum|class|struct|using) (\w+)|^\w[^(=\n]* (\w+)(?:\(| =|\{)", re.M
)
INCLUDED = re.compile(r'^#include "(.*)"', re.M)
MESSAGE = re.compile(r"^(\S+?):(\d+):\d+: (?:warning|error): .*", re.M)

Flags = tuple[str, ...]


def sources_by_flags(patterns: list[str]) -> dict[Flags, list[Path]]:
    groups = defaultdict(list)
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        is_batch = file.parent.name == "Unity"  # CMake's, which only includes the sources.
        sources = map(Path, INCLUDED.findall(file.read_text())) if is_batch else [file]
        # The precompiled header is GCC's, and without it a missing #include shows.
        command = re.sub(
            r" -include \S+| -o .*| -Werror| -Wno-subobject-linkage", "", entry["command"]
        )
        for source in sources:
            is_ours = ROOT in source.parents and BUILD not in source.parents
            if is_ours and re.search("|".join(patterns), str(source)):
                groups[tuple(shlex.split(command)[1:])].append(source)
    return groups


def batches(sources: list[Path]) -> list[list[Path]]:
    found: list[tuple[list[Path], set[str]]] = []
    for source in sorted(sources):
        names = {a or b for a, b in DECLARED.findall(source.read_text())} - {"ElementType"}
        for batch, taken in found:
            if len(batch) < MOST_IN_A_BATCH and not names & taken:
                batch.append(source)
                taken |= names
                break
        else:
            found.append(([source], names))
    return [batch for batch, _ in found]


def tidy(source: Path, flags: Flags) -> str:
    """What clang-tidy has to say, which is nothing if it passes the source."""
    command = ["clang-tidy-22", "--quiet", str(source), "--", *flags, "-ferror-limit=0"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=BUILD, check=False)
    return "" if done.returncode == 0 else done.stdout or done.stderr


def check(batch: list[Path], flags: Flags) -> str:
    if len(batch) == 1:
        return tidy(batch[0], flags)
    seen: set[str] = set()
    texts = []
    for source in batch:
        lines = source.read_text().splitlines(keepends=True)
        texts.append(["\n" if line in seen else line for line in lines])
        seen.update(line for line in lines if line.startswith("#include"))
    with NamedTemporaryFile("w", suffix=".cpp", dir=BUILD) as joined:
        joined.writelines(line for text in texts for line in text)
        joined.flush()
        said = tidy(Path(joined.name), flags)
    ends = list(accumulate(map(len, texts)))
    suspects = set()
    in_headers = ""
    for message in MESSAGE.finditer(said):
        if message[1] == joined.name:
            suspects.add(batch[bisect.bisect_left(ends, int(message[2]))])
        else:
            in_headers += message[0] + "\n"
    # After a clash, what is said of a header may be only a result of that.
    if (in_headers and "clang-diagnostic-error" in said) or (said and not MESSAGE.search(said)):
        suspects, in_headers = set(batch), ""
    return in_headers + "".join(tidy(source, flags) for source in sorted(suspects))


def main() -> int:
    groups = sources_by_flags(sys.argv[1:])
    jobs = [(batch, flags) for flags, sources in groups.items() for batch in batches(sources)]
    status = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for findings in pool.map(lambda job: check(*job), jobs):
            print(findings, end="", flush=True)
            status |= bool(findings)
    return status


if __name__ == "__main__":
    sys.exit(main())
