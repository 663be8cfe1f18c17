"""Compares `spry dis` with llc's own listing, by rewriting llc's in Spry's notation."""

import itertools
import re
from collections.abc import Iterator

from evergreen.llvm import Compiled
from support import tools

Kernels = dict[str, list[str]]

LLVM_NAMES = {
    "END_LOOP": "LOOP_END", "MULHI": "MULHI_UINT", "LDS_CMPST": "LDS_CMP_XCHG_RET",
    "LDS_WRXCHG_RET": "LDS_XCHG_RET",
}  # fmt: skip
SWIZZLES = ("VEC_012", "VEC_021", "VEC_120", "VEC_102", "VEC_201", "VEC_210")
MARKS = (
    ("Pred_sel_zero", "if_clear"), ("Pred_sel_one", "if_set"), ("_SAT", "clamp"),
    ("ExecMask,", "update_mask"), ("Pred,", "update_predicate"),
)  # fmt: skip
OPERAND = re.compile(r"-?\|?(?:T\(0 \+ AR\.x\)\.\w\+|[\w.\[\]]+)\|?(?: \(MASKED\))?")


def channels(named: str) -> str:
    return "".join(channel if channel in named else "_" for channel in "XYZW")


def rewrite_operand(operand: str, literals: list[str]) -> str:
    if operand.endswith("(MASKED)"):
        return "_"
    operand = re.sub(r"T\(0 \+ AR\.x\)(\.\w)\+", r"T[0+AR]\1", operand)
    operand = re.sub(r"literal\.(\w)", lambda match: literals["xyzw".index(match[1])], operand)
    return operand.replace("0.0", "0")


def rewrite_alu(line: str, literals: list[str]) -> str:
    name, _, rest = line.replace("*", " ").partition(" ")
    name = name.removesuffix("_SAT")
    operands = OPERAND.findall(re.sub(r"ExecMask,|Pred,|Pred_sel_[a-z]+|BS:\S+", "", rest))
    if name.startswith("LDS_") or not operands:
        operands = ["_", *operands[name.endswith("_RET") :]]
    words = [
        LLVM_NAMES.get(name, name),
        ", ".join(rewrite_operand(operand, literals) for operand in operands),
    ]
    words += [ours for theirs, ours in MARKS if theirs in line]
    words += [f"swizzle={number}" for number, swizzle in enumerate(SWIZZLES) if swizzle in line]
    return " ".join(words)


def rewrite_alu_clause(lines: list[str]) -> Iterator[str]:
    """A bundle's first instruction starts with a star."""
    while lines:
        count = 1 + next(index for index, line in enumerate(lines) if "*" in line or line == "GROUP_BARRIER")
        bundle, lines = lines[:count], lines[count:]
        rows = list(itertools.takewhile(lambda line: not line[0].isalpha(), lines))
        lines = lines[len(rows) :]
        words = [word for row in rows for word in row.split(", ")]
        literals = [word if "@" in word else f"0x{int(word.partition('(')[0]) % 2**32:08X}" for word in words]
        for index, line in enumerate(bundle):
            yield ("" if index else "* ") + rewrite_alu(line, literals)


def rewrite_fetch(line: str) -> str:
    bits, gpr, named, source, offset, buffer = re.split(
        r"[ ,#]+|\.(?=\w+, T)", line.removeprefix("VTX_READ_")
    )
    return f"FETCH_{bits} {gpr}.{channels(named)}, buffer{buffer}[{source}+{offset}]"


def rewrite_control(line: str) -> str:
    name = line.split()[0]
    if match := re.fullmatch(r"MEM_RAT\w* (\w+) (T\d+)\.?(\w*), (T\d+\.X)(, 0|, 1)?", line):
        operation = re.sub(r"ATOMIC_(\w+)", r"\1_RTN", match[1]).replace("XCHG_INT", "XCHG")
        data = channels(match[3] if operation == "STORE_RAW" else "XYZW")
        return f"{name} {operation} rat0[{match[4]}], {match[2]}.{data}" + " end" * (match[5] == ", 1")
    if name == "CF_END":
        return "NOP end"
    words = [LLVM_NAMES.get(name, name), *re.findall(r"@\d+", line)]
    for cache, buffer, first, end in re.findall(r"(KC\d)\[(CB\d+):(\d+)-(\d+)\]", line):
        words.append(f"{cache}={buffer}[{first}..{int(end) - 1}]")
    return " ".join(words + [f"pop={count}" for count in re.findall(r"POP:([1-9])", line)])


def rewrite_kernel(body: str) -> Iterator[str]:
    lines = [line.strip() for line in body.splitlines() if re.match(r"\s*[^\s;]", line)]
    flow, *parts = re.split(r"\n\w+ clause starting at (\d+):\n", "\n".join(lines))
    clauses = {f"@{address}": text.splitlines() for address, text in zip(parts[::2], parts[1::2])}
    for line in map(rewrite_control, flow.splitlines()):
        yield line
        if line.startswith("ALU"):
            yield from rewrite_alu_clause(clauses[line.split()[1]])
        elif line.startswith("TEX"):
            yield from map(rewrite_fetch, clauses[line.split()[1]])
        elif line.endswith(" end"):
            return


def from_llc(text: str) -> Kernels:
    """Functions that are not kernels end in RETURN, and are left out."""
    functions = re.findall(r"^(\S+): +; @\1\n(?:\S+:\n)?(.*?)^\.Lfunc_end", text, re.DOTALL | re.MULTILINE)
    return {name: list(rewrite_kernel(body)) for name, body in functions if "\tRETURN" not in body}


def from_spry(text: str) -> Kernels:
    """Without the addresses and the slots, which llc does not print."""
    kernels = {}
    for name, body in re.findall(r"^kernel (\S+):.*\n((?: .*\n)+)", text, re.MULTILINE):
        starred = re.sub(r"^ *\d+  [xyzwt]:", "*", body, flags=re.MULTILINE)
        kernels[name] = [
            " ".join(re.sub(r"^ +(\d+|[xyzwt]:)", "", line).split()) for line in starred.splitlines()
        ]
    return kernels


def compare(compiled: Compiled) -> int:
    """Raises ToolError on the first difference. Returns how many instructions agree."""
    theirs = from_llc(compiled.listing.read_text())
    ours = from_spry(tools.check("spry", "dis", compiled.object))
    if theirs.keys() != ours.keys():
        raise tools.ToolError(f"llc lists {sorted(theirs)}, and Spry {sorted(ours)}")
    for name, lines in theirs.items():
        for expected, actual in itertools.zip_longest(lines, ours[name]):
            if expected != actual:
                raise tools.ToolError(f"{name}: llc lists '{expected}', and Spry '{actual}'")
    return sum(map(len, theirs.values()))
