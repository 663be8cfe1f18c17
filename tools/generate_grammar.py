#!/usr/bin/env python3
"""Writes src/spirv/generated/ from Khronos's machine-readable SPIR-V grammars.

src/spirv/operands.h declares the types of the tables and says how they are read.
"""

import argparse
import json
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]
ANY_NUMBER = 255
CORE_OPCODE_COUNT = 448
PAGE_SIZE = 64
WIDTH = 110


class ExtendedSet(NamedTuple):
    constant: str
    file: str  # between "extinst." and ".grammar.json"
    import_name: str  # a final "." stands for any version
    enum_prefix: str | None = None  # given for the sets whose instructions enums.h lists


EXTENDED_SETS = [
    ExtendedSet("SET_GLSL", "glsl.std.450", "GLSL.std.450", "Glsl"),
    ExtendedSet("SET_OPENCL", "opencl.std.100", "OpenCL.std", "OpenCl_"),
    ExtendedSet("SET_SHADER_DEBUG_INFO", "nonsemantic.shader.debuginfo", "NonSemantic.Shader.DebugInfo.", ""),
    ExtendedSet("SET_OPENCL_DEBUG_INFO", "opencl.debuginfo.100", "OpenCL.DebugInfo.100"),
    ExtendedSet("SET_DEBUG_INFO", "debuginfo", "DebugInfo"),
    ExtendedSet("SET_DEBUG_PRINTF", "nonsemantic.debugprintf", "NonSemantic.DebugPrintf"),
    ExtendedSet("SET_DEBUG_BREAK", "nonsemantic.debugbreak", "NonSemantic.DebugBreak"),
    ExtendedSet("SET_CLSPV_REFLECTION", "nonsemantic.clspvreflection", "NonSemantic.ClspvReflection."),
    ExtendedSet("SET_VKSP_REFLECTION", "nonsemantic.vkspreflection", "NonSemantic.VkspReflection."),
    ExtendedSet("SET_AMD_GCN_SHADER", "spv-amd-gcn-shader", "SPV_AMD_gcn_shader"),
    ExtendedSet("SET_AMD_SHADER_BALLOT", "spv-amd-shader-ballot", "SPV_AMD_shader_ballot"),
    ExtendedSet(
        "SET_AMD_EXPLICIT_VERTEX_PARAMETER",
        "spv-amd-shader-explicit-vertex-parameter",
        "SPV_AMD_shader_explicit_vertex_parameter",
    ),
    ExtendedSet("SET_AMD_TRINARY_MINMAX", "spv-amd-shader-trinary-minmax", "SPV_AMD_shader_trinary_minmax"),
    ExtendedSet("SET_TOSA", "tosa.001000.1", "TOSA.001000.1"),
    ExtendedSet("SET_ARM_MOTION_ENGINE", "arm.motion-engine.100", "Arm.MotionEngine.100"),
]

# The grammar's kinds that are no enumerations, as the operands that each stands for.
PLAIN_KINDS = {
    "IdResultType": [],
    "IdResult": [],
    "IdRef": ["ID"],
    "IdScope": ["ID"],
    "IdMemorySemantics": ["ID"],
    "LiteralInteger": ["INTEGER"],
    "LiteralFloat": ["FLOAT"],
    "LiteralString": ["STRING"],
    "LiteralContextDependentNumber": ["CONSTANT"],
    "LiteralExtInstInteger": ["EXTENDED"],
    "LiteralSpecConstantOpInteger": ["OPCODE"],
    "PairLiteralIntegerIdRef": ["CASE", "ID"],
    "PairIdRefLiteralInteger": ["ID", "INTEGER"],
    "PairIdRefIdRef": ["ID", "ID"],
}
QUANTIFIERS = {"": "ONCE", "?": "OPTIONAL", "*": "REPEATED"}

# What glslang 16.6 emits and SPIRV-Headers 1.4.350 lacks, by group: SPV_EXT_ocp_microscaling_types and
# SPV_NV_cooperative_matrix_decode_vector.
NEWER_ENTRIES: dict[str, list[Json]] = {
    "opcode": [
        {
            "opname": "OpBitcastExtractEXT",
            "opcode": 4195,
            "operands": [{"kind": kind} for kind in ("IdResultType", "IdResult", "IdRef", "IdRef")],
        }
    ],
    "Capability": [
        {"enumerant": "Float6EXT", "value": 4228},
        {"enumerant": "Float4EXT", "value": 4229},
        {"enumerant": "Float8UnsignedE8M0EXT", "value": 4230},
        {"enumerant": "MXInt8EXT", "value": 4231},
        {"enumerant": "BitcastExtractEXT", "value": 4232},
        {"enumerant": "CooperativeMatrixDecodeVectorNV", "value": 5447},
    ],
    "FPEncoding": [
        {"enumerant": "Float6E2M3EXT", "value": 4223},
        {"enumerant": "Float6E3M2EXT", "value": 4224},
        {"enumerant": "Float4E2M1EXT", "value": 4225},
        {"enumerant": "Float8UnsignedE8M0EXT", "value": 4226},
        {"enumerant": "MXInt8EXT", "value": 4227},
    ],
    "TensorAddressingOperands": [
        {"enumerant": "DecodeVectorFunc", "value": 4, "parameters": [{"kind": "IdRef"}]}
    ],
}

# Extensions that bring no opcode or enumerant, so that no grammar names them.
UNNAMED_EXTENSIONS = [
    "SPV_AMD_gcn_shader",
    "SPV_AMD_gpu_shader_half_float",
    "SPV_AMD_gpu_shader_int16",
    "SPV_AMD_shader_trinary_minmax",
    "SPV_KHR_non_semantic_info",
]


class Operand(NamedTuple):
    kind: str
    quantifier: str
    group: int = 0


class Entry(NamedTuple):
    name: str
    value: int
    aliases: list[str]
    source: Json


@dataclass
class Group:
    name: str
    entries: list[Entry]  # sorted by value
    kind: str = "ENUM"
    # The enumerations that the entries' operands can name, as indices of groups.
    scope: dict[str, int] = field(default_factory=dict)


def listed_operands(entry: Entry) -> list[Json]:
    return [*entry.source.get("operands", []), *entry.source.get("parameters", [])]


def read_entries(items: list[Json], name_key: str, value_key: str) -> list[Entry]:
    by_value: dict[int, Entry] = {}
    for item in items:
        value = int(str(item[value_key]), 0)
        aliases = list(item.get("aliases", []))
        if value in by_value:
            known = by_value[value]
            known.aliases.extend(name for name in (item[name_key], *aliases) if name != known.name)
        else:
            by_value[value] = Entry(item[name_key], value, aliases, item)
    return [by_value[value] for value in sorted(by_value)]


class Grammar:
    """Every list of names, as groups: the opcodes first, then enumerations and extended sets."""

    def __init__(self, folder: Path) -> None:
        self.core: Json = json.loads((folder / "spirv.core.grammar.json").read_text())
        self.groups: list[Group] = []
        self.opcodes = self.groups[self.add(self.core, "opcode", {})]
        self.set_groups: dict[ExtendedSet, int] = {}
        for extended in EXTENDED_SETS:
            source = json.loads((folder / f"extinst.{extended.file}.grammar.json").read_text())
            if extended.import_name.startswith("NonSemantic."):
                # Their operands are always ids, and newer versions append more.
                source.pop("operand_kinds", None)
                for instruction in source["instructions"]:
                    instruction["operands"] = [{"kind": "IdRef", "quantifier": "*"}]
            self.set_groups[extended] = self.add(source, extended.import_name.rstrip("."), self.opcodes.scope)

    def add(self, source: Json, name: str, outer_scope: dict[str, int]) -> int:
        """Adds a grammar file's instructions and enumerations, and returns the former's index."""
        index = len(self.groups)
        scope = dict(outer_scope)
        instructions = source["instructions"] + NEWER_ENTRIES.get(name, [])
        self.groups.append(Group(name, read_entries(instructions, "opname", "opcode"), scope=scope))
        for kind in source.get("operand_kinds", []):
            if "enumerants" in kind:
                scope[kind["kind"]] = len(self.groups)
                enumerants = kind["enumerants"] + NEWER_ENTRIES.get(kind["kind"], [])
                entries = read_entries(enumerants, "enumerant", "value")
                category = "MASK" if kind["category"] == "BitEnum" else "ENUM"
                self.groups.append(Group(kind["kind"], entries, category, scope))
        return index

    def operands(self, group: Group, entry: Entry) -> list[Operand]:
        result = []
        for operand in listed_operands(entry):
            quantifier = QUANTIFIERS[operand.get("quantifier", "")]
            if operand["kind"] in group.scope:
                index = group.scope[operand["kind"]]
                result.append(Operand(self.groups[index].kind, quantifier, index))
                continue
            kinds = PLAIN_KINDS[operand["kind"]]
            if len(kinds) == 2:
                assert quantifier == "REPEATED"
                result += [Operand(kinds[0], "PAIR_FIRST"), Operand(kinds[1], "PAIR_SECOND")]
            else:
                result += [Operand(kind, quantifier) for kind in kinds]
            if kinds == ["EXTENDED"]:
                break  # the extended instruction says what follows
        return result

    def is_one_literal_word(self, operand: Operand) -> bool:
        if operand.kind in ("ENUM", "MASK"):
            return not has_parameters(self.groups[operand.group])
        return operand.kind in ("INTEGER", "FLOAT")

    def opcode_info(self, entry: Entry) -> str:
        operands = self.operands(self.opcodes, entry)
        kinds = [operand["kind"] for operand in listed_operands(entry)]
        leading = next((i for i, operand in enumerate(operands) if operand.kind != "ID"), len(operands))
        rest = operands[leading:]
        repeats = any(operand.quantifier not in ("ONCE", "OPTIONAL") for operand in operands)
        is_simple = all(
            (self.is_one_literal_word(operand) or operand.kind == "CONSTANT")
            and operand.quantifier != "PAIR_SECOND"
            for operand in rest
        )
        is_bounded = not repeats and all(each.kind == "ID" or self.is_one_literal_word(each) for each in rest)
        # In the order of OpcodeFlag's bits.
        is_type = entry.name.startswith("OpType")
        flags = ["IdResultType" in kinds, "IdResult" in kinds, is_simple, is_type, True]
        return braces(
            sum(flag << bit for bit, flag in enumerate(flags)),
            sum(operand.quantifier == "ONCE" for operand in operands),
            len(operands) if is_bounded else ANY_NUMBER,
            ANY_NUMBER if repeats and not rest else leading,
        )


def has_parameters(group: Group) -> bool:
    return any(listed_operands(entry) for entry in group.entries)


def braces(*fields: object) -> str:
    return "{" + ",".join(map(str, fields)) + "}"


def wrapped(items: Iterable[object]) -> str:
    return textwrap.fill(" ".join(f"{item}," for item in items), WIDTH, break_long_words=False)


def array(declaration: str, items: Iterable[object]) -> str:
    return f"static const {declaration}[] = {{\n{wrapped(items)}\n}};\n"


def header(grammar: Grammar, purpose: str, guard: str, parts: list[str]) -> str:
    core = grammar.core
    lines = [
        f"{purpose} Generated by tools/generate_grammar.py; do not edit.",
        "",
        "Source: the JSON grammars of KhronosGroup/SPIRV-Headers, "
        f"SPIR-V {core['major_version']}.{core['minor_version']} revision {core['revision']},",
        "and the generator's NEWER_ENTRIES.",
        "",
        *core["copyright"],
    ]
    comment = "/*" + "\n".join(f" * {line}".rstrip() for line in lines)[2:] + " */"
    return f"{comment}\n#ifndef {guard}\n#define {guard}\n\n" + "\n".join(parts) + "\n#endif\n"


def enumeration(group: Group, prefix: str) -> str:
    lines = [
        f"    {prefix}{name} = {entry.value:{'#x' if group.kind == 'MASK' else 'd'}},\n"
        for entry in group.entries
        for name in (entry.name, *entry.aliases)
    ]
    return f"/* {group.name} */\nenum {{\n{''.join(lines)}}};\n"


def enums_header(grammar: Grammar) -> str:
    sets = ["SET_UNKNOWN = 0", "SET_OTHER_NON_SEMANTIC", *(extended.constant for extended in EXTENDED_SETS)]
    parts = ["typedef enum {\n" + "".join(f"    {name},\n" for name in sets) + "} ExtendedSet;\n"]
    parts.append(enumeration(grammar.opcodes, ""))
    parts += [enumeration(grammar.groups[index], name) for name, index in grammar.opcodes.scope.items()]
    for extended, index in grammar.set_groups.items():
        if extended.enum_prefix is not None:
            parts.append(enumeration(grammar.groups[index], extended.enum_prefix))
    return header(grammar, "SPIR-V's names for its numbers.", "SPRY_SPIRV_GENERATED_ENUMS_H", parts)


def groups_header(grammar: Grammar) -> str:
    lines = [
        f"    GROUP_{re.sub('(?<=[a-z])(?=[A-Z])', '_', name).upper()} = {index},\n"
        for name, index in grammar.opcodes.scope.items()
    ]
    parts = [f"enum {{\n{''.join(lines)}}};\n"]
    return header(grammar, "The numbers of the core's groups.", "SPRY_SPIRV_GENERATED_GROUPS_H", parts)


class Pools:
    """Strings and operand lists, each stored once and named by its offset."""

    def __init__(self) -> None:
        self.strings: dict[str, int] = {}
        self.strings_size = 0
        self.operands: list[Operand] = []
        self.lists: dict[tuple[Operand, ...], int] = {}

    def string(self, text: str) -> int:
        if text not in self.strings:
            self.strings[text] = self.strings_size
            self.strings_size += len(text) + 1
        return self.strings[text]

    def operand_list(self, operands: list[Operand]) -> int:
        ended = (*operands, Operand("END", "ONCE"))
        if ended not in self.lists:
            for start in range(len(ended)):
                self.lists.setdefault(ended[start:], len(self.operands) + start)
            self.operands += ended
        return self.lists[ended]

    def definitions(self) -> list[str]:
        literals = textwrap.fill(
            " ".join(f'"{text}\\0"' for text in self.strings), WIDTH, break_on_hyphens=False
        )
        operands = (braces(f"OPERAND_{each.kind}", each.quantifier, each.group) for each in self.operands)
        return [
            '#pragma GCC diagnostic ignored "-Woverlength-strings"\n'
            f"static const char string_pool[] =\n{literals};\n",
            array("OperandRule operand_rules", operands),
        ]


def opcode_tables(grammar: Grammar) -> list[str]:
    slots = {entry.value: index + 1 for index, entry in enumerate(grammar.opcodes.entries)}
    pages = sorted({opcode // PAGE_SIZE for opcode in slots})
    page_numbers = [pages.index(page) + 1 if page in pages else 0 for page in range(pages[-1] + 1)]
    rows = [slots.get(page * PAGE_SIZE + offset, 0) for page in pages for offset in range(PAGE_SIZE)]
    infos = {entry.value: grammar.opcode_info(entry) for entry in grammar.opcodes.entries}
    core_infos = [infos.get(opcode, braces(0, 0, 0, 0)) for opcode in range(CORE_OPCODE_COUNT)]
    return [
        f"enum {{ OPCODES_PER_PAGE = {PAGE_SIZE} }};\n",
        array("uint8_t opcode_pages", page_numbers),
        array("uint16_t opcode_slots", [0] * PAGE_SIZE + rows),
        array("OpcodeInfo opcode_infos", infos.values()),
        array("OpcodeInfo core_opcode_infos", core_infos).removeprefix("static "),
    ]


class NeedsPool:
    """What entries need of a module, each different list stored once."""

    def __init__(self, grammar: Grammar) -> None:
        capabilities = grammar.groups[grammar.opcodes.scope["Capability"]].entries
        self.capabilities = {name: each.value for each in capabilities for name in (each.name, *each.aliases)}
        sources = [entry.source for group in grammar.groups for entry in group.entries]
        named = {name for source in sources for name in source.get("extensions", [])}
        self.extensions = sorted(named.union(UNNAMED_EXTENSIONS))
        self.rows: dict[tuple[int, ...], int] = {}
        self.needs: list[str] = []
        self.numbers: list[int] = []

    def add(self, source: Json) -> int:
        is_newer = any(source in entries for entries in NEWER_ENTRIES.values())
        version = "None" if is_newer else source.get("version", "1.0")
        capabilities = [self.capabilities[name] for name in source.get("capabilities", [])]
        extensions = [self.extensions.index(name) for name in source.get("extensions", [])]
        head = (
            ANY_NUMBER if version == "None" else int(version[2:]),
            int(source["lastVersion"][2:]) if "lastVersion" in source else ANY_NUMBER,
            len(capabilities),
            len(extensions),
        )
        row = (*head, *capabilities, *extensions)
        if row not in self.rows:
            self.rows[row] = len(self.needs)
            self.needs.append(braces(*head, len(self.numbers)))
            self.numbers += capabilities + extensions
        return self.rows[row]


def tables_header(grammar: Grammar) -> str:
    pools = Pools()
    groups: list[str] = []
    entries: list[str] = []
    by_name: list[int] = []
    needs = NeedsPool(grammar)
    entry_needs: list[int] = []
    for group in grammar.groups:
        named = [(entry.name, entry) for entry in group.entries]
        named += [(alias, entry) for entry in group.entries for alias in entry.aliases]
        sizes = (len(entries), len(group.entries), len(named))
        groups.append(braces(pools.string(group.name), *sizes, int(has_parameters(group))))
        by_name += [
            len(entries) + index for _, index in sorted((name, i) for i, (name, _) in enumerate(named))
        ]
        for name, entry in named:
            operands = pools.operand_list(grammar.operands(group, entry))
            entries.append(braces(entry.value, pools.string(name), operands))
            entry_needs.append(needs.add(entry.source))
    sets = [
        f"[{extended.constant}]={braces(pools.string(extended.import_name), index)}"
        for extended, index in grammar.set_groups.items()
    ]
    extension_names = [pools.string(name) for name in needs.extensions]
    parts = [
        *pools.definitions(),
        array("Group groups", groups),
        array("Entry entries", entries),
        array("uint16_t entries_by_name", by_name),
        array("SetInfo extended_sets", sets),
        array("uint32_t extension_names", extension_names),
        array("uint16_t needed_numbers", needs.numbers),
        array("NeedsRow needs_rows", needs.needs),
        array("uint16_t needs_of_entries", entry_needs),
        *opcode_tables(grammar),
    ]
    return header(grammar, "The tables of grammar.c.", "SPRY_SPIRV_GENERATED_TABLES_H", parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grammars", type=Path, help="include/spirv/unified1 of SPIRV-Headers")
    parser.add_argument("--output", type=Path, default=Path(__file__).parent.parent / "src/spirv/generated")
    arguments = parser.parse_args()
    grammar = Grammar(arguments.grammars)
    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / "enums.h").write_text(enums_header(grammar))
    (arguments.output / "groups.h").write_text(groups_header(grammar))
    (arguments.output / "tables.h").write_text(tables_header(grammar))


if __name__ == "__main__":
    main()
