"""Asks AMD's Vulkan compiler, Mesa's RADV, what it makes of modules before and after optimizing.

No GPU is needed. The figures are the driver's static estimates, as geometric means of ratios to the
unoptimized module. They are cached by the module's bytes, so a run compiles only what has changed.
"""

import argparse
import csv
import json
import os
import re
import shlex
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from bench import PEER, PEER_COMMAND, print_table
from support import tools
from support.cache import Cache

ORIGINAL, SPRY = "unoptimized", "Spry"
FAMILIES = ("navi21", "polaris10")  # RDNA2 and GCN 4
BATCH = 16  # modules for one process of isastats
TIMED_COMPILES = 3

Row = dict[str, str]  # as isastats prints it
Variants = dict[str, Path]  # the folders that hold each optimizer's modules, under the same names


class Counts(NamedTuple):
    instructions: int
    inverse_throughput: int
    registers: int
    waves: int  # that fit on one SIMD: the occupancy

    @staticmethod
    def of(row: Row) -> "Counts":
        columns = ("Instructions", "Inverse Throughput", "VGPRs", "Subgroups per SIMD")
        return Counts(*(max(1, int(row[column])) for column in columns))


Results = dict[str, dict[str, Counts]]  # by module, then by variant


# ---- The modules ----


def optimize_with_peer(source: Path, output: Path, cache: Cache) -> None:
    """Where spirv-opt fails, the module stands as it is, as it would in a build."""
    key = cache.key(f"{PEER_COMMAND} {tools.spirv_tools_version()}", source)
    if (made := cache.get(key)) is None:
        failed = tools.run(*PEER_COMMAND, source, "-o", output).returncode
        cache.put(key, made := (source if failed else output).read_bytes())
    output.write_bytes(made)


def make_variants(folder: Path, scratch: Path, options: argparse.Namespace, cache: Cache) -> Variants:
    variants = {name: scratch / name for name in (ORIGINAL, PEER, SPRY)}
    for each in variants.values():
        each.mkdir()
    matching = [path for path in sorted(folder.rglob("*.spv")) if options.match.search(path.name)]
    if not matching:
        sys.exit(f"No such module in {folder}")
    for path in matching[:: options.every]:
        name = "_".join(path.relative_to(folder).parts)
        (variants[ORIGINAL] / name).write_bytes(path.read_bytes())
        optimize_with_peer(path, variants[PEER] / name, cache)
    flags = shlex.split(options.flags)
    done = tools.run(options.spry, "opt", "-j", "1", *flags, variants[ORIGINAL], "-o", variants[SPRY])
    print(done.stdout + done.stderr, end="")
    if done.returncode:
        sys.exit("Spry failed.")
    return variants


# ---- The driver ----


def choose_radv() -> str:
    """Makes RADV the only driver, and returns what tells this build of it from another."""
    manifests = sorted(Path("/usr/share/vulkan/icd.d").glob("radeon_icd*.json"))
    if not manifests or not tools.find("isastats"):
        sys.exit("This needs RADV and isastats, which `make bench PARTS=gpu` provides.")
    os.environ.pop("VK_DRIVER_FILES", None)
    os.environ.update(VK_ICD_FILENAMES=os.pathsep.join(map(str, manifests)))
    os.environ.update(RADV_PERFTEST="gpl", NODEVICE_SELECT="1")
    return " ".join(f"{each.read_text()} {each.stat().st_mtime}" for each in manifests)


def isastats(modules: Sequence[Path], variants: Variants, *options: str) -> list[Row]:
    """Every variant is compiled against the original's layout of resources."""
    rows: list[Row] = []
    for start in range(0, len(modules), BATCH):
        table = tools.check("isastats", *options, "-l", variants[ORIGINAL], *modules[start : start + BATCH])
        rows += csv.DictReader(table.splitlines(), delimiter="\t")
    return rows


def compile_all(variants: Variants, driver: str, cache: Cache) -> Results:
    """Leaves out what the driver does not compile, and does not try the variants of such an original."""
    results: Results = {path.name: {} for path in sorted(variants[ORIGINAL].iterdir())}
    for variant, folder in variants.items():
        keys = {name: cache.key(driver, variants[ORIGINAL] / name, folder / name) for name in results}
        lacking = [folder / name for name, key in keys.items() if cache.get(key) is None]
        for row in isastats(lacking, variants):
            cache.put(keys[Path(row["file"]).name], json.dumps(row).encode())
        for name, key in keys.items():
            if (row := json.loads(cache.get(key) or b""))["status"] == "ok":
                results[name][variant] = Counts.of(row)
            elif variant == ORIGINAL:
                del results[name]
    return results


def compile_times(names: Sequence[str], variants: Variants) -> dict[str, float]:
    """The variants of a module take turns, so that the machine's moods fall on all alike."""
    modules = [folder / name for name in names for folder in variants.values()]
    rows = isastats(modules, variants, "-r", str(TIMED_COMPILES))
    spent = {Path(row["file"]): float(row["cpu_ms"]) for row in rows}
    return {
        variant: statistics.geometric_mean(
            spent[folder / name] / spent[variants[ORIGINAL] / name] for name in names
        )
        for variant, folder in variants.items()
    }


def write_listings(names: Sequence[str], variants: Variants, folder: Path, family: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        for variant, modules in variants.items():
            stem = f"{Path(name).stem}.{variant.lower()}"
            (folder / f"{stem}.spv").write_bytes((modules / name).read_bytes())
            dump = tools.run("isastats", "-d", "-l", variants[ORIGINAL], modules / name).stderr
            for title, text in re.findall(r"(?ms)^=== (\w+).*?$(.*?)(?=^=== |\Z)", dump):
                (folder / f"{stem}.{family}.{title.lower()}").write_text(text)
    print(f"  The modules, the driver's IR and its assembly are in {folder}.")


# ---- The report ----


def growth(counts: dict[str, Counts], variant: str) -> tuple[float, float]:
    """Of instructions and of inverse throughput."""
    before, after = counts[ORIGINAL], counts[variant]
    return after.instructions / before.instructions, after.inverse_throughput / before.inverse_throughput


def print_summary(results: Results, times: dict[str, float]) -> None:
    def mean(index: int) -> Callable[[str], str]:
        def cell(variant: str) -> str:
            ratios = (growth(counts, variant)[index] for counts in results.values())
            return f"{statistics.geometric_mean(ratios):.3f}"

        return cell

    def share(holds: Callable[[dict[str, Counts], str], bool]) -> Callable[[str], str]:
        def cell(variant: str) -> str:
            count = sum(holds(counts, variant) for counts in results.values())
            return f"{count} ({count / len(results):.1%})"

        return cell

    lines = {
        "instructions": mean(0),
        "inverse throughput": mean(1),
        "driver's compile time": lambda variant: f"{times[variant]:.2f}" if times else "see --time",
        "throughput over 2% better": share(lambda counts, variant: growth(counts, variant)[1] < 0.98),
        "throughput over 2% worse": share(lambda counts, variant: growth(counts, variant)[1] > 1.02),
        "throughput over 10% worse": share(lambda counts, variant: growth(counts, variant)[1] > 1.1),
        "instructions over 2% worse": share(lambda counts, variant: growth(counts, variant)[0] > 1.02),
        "instructions over 10% worse": share(lambda counts, variant: growth(counts, variant)[0] > 1.1),
        "lose occupancy": share(lambda counts, variant: counts[variant].waves < counts[ORIGINAL].waves),
        "that spirv-opt keeps": share(loses_kept_occupancy),
    }
    print_table([("", PEER, SPRY), *((name, cell(PEER), cell(SPRY)) for name, cell in lines.items())])


def loses_kept_occupancy(counts: dict[str, Counts], variant: str) -> bool:
    return counts[variant].waves < min(counts[ORIGINAL].waves, counts[PEER].waves)


def print_modules(title: str, names: Sequence[str], results: Results) -> None:
    if not names:
        return
    rows = [(title, "ratio", "inverse throughput", "instructions", "registers", "waves")]
    for name in names:
        instructions, throughput, registers, waves = (
            " ".join(map(str, values)) for values in zip(*results[name].values())
        )
        ratio = f"{growth(results[name], SPRY)[1]:.3f}"
        rows.append((name.removesuffix(".spv"), ratio, throughput, instructions, registers, waves))
    print()
    print_table(rows)


def report(title: str, results: Results, variants: Variants, options: argparse.Namespace) -> bool:
    """Returns whether the driver compiled Spry's output wherever it compiled the input."""
    compared = {name: counts for name, counts in results.items() if len(counts) == len(variants)}
    print(f"\n{title}: the driver compiles {len(compared)} of {len(os.listdir(variants[ORIGINAL]))} modules")
    for name, counts in results.items():
        for variant in sorted(variants.keys() - counts.keys()):
            print(f"  The driver fails on {name} after {variant}.")
    if compared:
        print_summary(compared, compile_times(list(compared), variants) if options.time else {})
        ranked = sorted(compared, key=lambda name: growth(compared[name], SPRY)[::-1], reverse=True)
        crowded = [name for name in ranked if loses_kept_occupancy(compared[name], SPRY)]
        print_modules("Worst (unoptimized, spirv-opt, Spry)", ranked[: options.worst], compared)
        print_modules("Lose occupancy", crowded[: options.worst], compared)
        print_modules("Best", ranked[::-1][: options.best], compared)
    return all(SPRY in counts for counts in results.values())


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="FOLDER")
    add("--spry", type=Path, default=tools.SPRY, metavar="COMMAND", help="the spry to measure")
    add("--flags", default="", help="for `spry opt`, as in --flags=--fast-math")
    add("--family", action="append", help=f"as RADV names it; may be repeated (default: {FAMILIES})")
    add("--every", type=int, default=1, metavar="N", help="take only every Nth module")
    add("--match", type=re.compile, default="", metavar="REGEX", help="take only modules so named")
    add("--time", action="store_true", help="also time the driver, which compiles everything again")
    add("--worst", type=int, default=8, metavar="N", help="name so many of the worst modules (default 8)")
    add("--best", type=int, default=0, metavar="N", help="and of the best")
    add("--listings", type=Path, metavar="FOLDER", help="write the driver's IR and assembly there")
    add("--cache", type=Path, default=tools.SPRY.parent / "gpu-cache.sqlite", metavar="FILE")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    options.spry = options.spry.absolute()
    driver, cache = choose_radv(), Cache(options.cache)
    passed = True
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as scratch:
            variants = make_variants(folder, Path(scratch), options, cache)
            for family in options.family or FAMILIES:
                os.environ["RADV_FORCE_FAMILY"] = family
                results = compile_all(variants, f"{driver} {family}", cache)
                passed &= report(f"{folder.resolve().name} on {family}", results, variants, options)
                if options.listings:
                    write_listings(list(results), variants, options.listings, family)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
