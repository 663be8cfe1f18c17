"""Counts the modules that spirv-val, SPIRV-Cross, glslang or naga takes before Spry and refuses after it.

docs/testing.md describes the judges. Their answers are cached by the module's bytes.
"""

import argparse
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from bench import print_table
from judges import next_tool
from support import modules, tools
from support.cache import Cache

LONGEST_COMPLAINT = 240


def optimize_folder(folder: Path, scratch: Path, options: argparse.Namespace) -> dict[Path, Path]:
    """Maps each optimized module to its original, and prints what Spry has to say about the rest."""
    before, after = scratch / "before", scratch / "after"
    before.mkdir()
    gathered = modules.gather(folder, scratch / "all")
    for path in [path for path in gathered if options.match.search(path.name)][:: options.every]:
        path.rename(before / "_".join(path.relative_to(scratch / "all").parts))
    done = tools.run(options.spry, "opt", "-j", "1", *shlex.split(options.flags), before, "-o", after)
    print((done.stdout + done.stderr).replace(f"{before}/", ""), end="")
    return {after / path.name: path for path in sorted(before.iterdir())}


def report(folder: Path, scratch: Path, options: argparse.Namespace, cache: Cache) -> bool:
    """Returns whether Spry broke nothing."""
    wanted = optimize_folder(folder, scratch, options)
    originals = {module: original for module, original in wanted.items() if module.exists()}
    rows: list[tuple[str, ...]] = [("judge", "pass after Spry", "fail before too", "broken by Spry")]
    notes = []
    passed = len(originals) == len(wanted) > 0
    for judge in next_tool.JUDGES:
        if options.judge and judge.name not in options.judge:
            continue
        if missing := [program for program in judge.programs if not tools.find(program)]:
            notes.append(f"{judge.name} was not asked: it needs {', '.join(missing)}")
            continue
        verdict = next_tool.compare(judge, originals, cache)
        rows.append((judge.name, *map(str, (verdict.passing, verdict.failing_anyway, len(verdict.broken)))))
        passed &= not verdict.broken
        for module in sorted(verdict.broken, key=lambda path: path.stat().st_size)[: options.list]:
            notes.append(f"{judge.name}: {module.name}: {verdict.broken[module][:LONGEST_COMPLAINT]}")
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(module, options.keep / f"{module.stem}.spry.spv")
                shutil.copyfile(originals[module], options.keep / module.name)
    print(f"\n{folder.resolve().name}: Spry optimizes {len(originals)} of {len(wanted)} modules")
    print_table(rows)
    print("".join(f"  {note}\n" for note in notes), end="", flush=True)
    return passed


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folders", nargs="*", type=Path, default=[modules.EXAMPLES], metavar="FOLDER")
    add("--spry", type=Path, default=tools.SPRY, metavar="COMMAND", help="the spry to judge")
    add("--flags", default="", help="for `spry opt`, as in --flags=-Os")
    add("--judge", action="append", choices=[judge.name for judge in next_tool.JUDGES], help="ask only these")
    add("--every", type=int, default=1, metavar="N", help="take only every Nth module")
    add("--match", type=re.compile, default="", metavar="REGEX", help="take only modules so named")
    add("--list", type=int, default=8, metavar="N", help="name each judge's N smallest failures (default 8)")
    add("--keep", type=Path, metavar="FOLDER", help="write those there, before and after")
    add("--cache", type=Path, default=tools.SPRY.parent / "next-tool-cache.sqlite", metavar="FILE")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    options.spry = options.spry.absolute()
    cache = Cache(options.cache)
    passed = True
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as scratch:
            passed &= report(folder, Path(scratch), options, cache)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
