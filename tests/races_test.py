"""The interpreter names both lines of a data race on shared memory, and of nothing else."""

import re

from run_test import RunTest
from support import tools

HEADER = """#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data { uint w[]; } data;
layout(constant_id = 0) const uint chosen = 0;
#define ALL gl_ScopeWorkgroup
#define SHARED ALL, gl_StorageSemanticsShared
"""
VARIABLES = "shared uint s[16], flag; shared uint8_t bytes[16];"
SET_UP = "uint id = gl_LocalInvocationIndex, x = 0; s[id] = 0; if (id == 0) flag = 0; barrier();"
BUFFER_BARRIER = "controlBarrier(ALL, ALL, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);"
RELEASE = "if (id == 0) atomicStore(flag, 1u, SHARED, gl_SemanticsRelease);"
ACQUIRE = "if (atomicLoad(flag, SHARED, gl_SemanticsAcquire) == 1)"

# Statements, a line each, for subgroups of 4. Then the two that race, the later first, or None.
CASES = [
    (["s[id] = 1;", "x = s[15 - id];"], (1, 0)),
    (["x = s[15 - id];", "s[id] = 1;"], (1, 0)),
    (["x = s[15 - id];", "s[id] = 0;"], (1, 0)),
    (["s[id / 2] = id;"], (0, 0)),
    (["s[id] = 1;", "barrier();", "x = s[15 - id];"], None),
    (["s[id] = 1;", "x = s[id]; s[id] += x;"], None),
    (["x = s[0] + s[15 - id];"], None),
    (["for (uint i = 0; i < 2; i++) {", "s[id] = i;", "barrier();", "x += s[15 - id]; }"], (1, 3)),
    # A reader is remembered among many later ones.
    (["if (id == 9) x = s[0];", "if (id < 4) for (uint i = 0; i < 40; i++) x += s[0];", "subgroupBarrier();",
      "if (id == 0) s[0] = 1;"], (3, 0)),
    # Stores of one value.
    (["flag = 7;"], None),
    (["flag = 7;", "if (id == 15) flag = 8;"], (1, 0)),
    # Bytes of one word.
    (["bytes[id] = uint8_t(id);", "x = bytes[id];"], None),
    (["bytes[id] = uint8_t(id);", "x = bytes[id ^ 1];"], (1, 0)),
    # What is no barrier for shared memory.
    (["s[id] = 1;", "memoryBarrierShared();", "x = s[id ^ 1];"], (2, 0)),
    (["s[id] = 1;", "x = subgroupAdd(id);", "x += s[id ^ 1];"], (2, 0)),
    (["s[id] = 1;", BUFFER_BARRIER, "x = s[id ^ 1];"], (2, 0)),
    (["s[id] = 1;", "memoryBarrierShared();", BUFFER_BARRIER, "x = s[15 - id];"], None),
    (["memoryBarrierShared();", "s[id] = 1;", BUFFER_BARRIER, "x = s[15 - id];"], (3, 1)),
    # Subgroups.
    (["s[id] = 1;", "subgroupBarrier();", "x = s[id ^ 3];"], None),
    (["s[id] = 1;", "subgroupBarrier();", "x = s[id ^ 4];"], (2, 0)),
    (["s[id] = 1;", "if (id != 2) subgroupBarrier();", "x = s[id ^ 3];"], (2, 0)),
    (["if (id == 0) s[0] = 1;", "if (id < 2) subgroupBarrier();", "if (id != 0) subgroupBarrier();",
      "if (id == 3) x = s[0];"], None),
    # Atomics.
    (["x = atomicAdd(flag, id);", "atomicMax(flag, x);"], None),
    (["atomicAdd(flag, id);", "x = flag;"], (1, 0)),
    (["if (id == 0) flag = 5;", "atomicAdd(flag, 1);"], (1, 0)),
    (["atomicCompSwap(flag, 9, 1);", "x = flag;"], None),
    (["s[id] = 1;", RELEASE, ACQUIRE, "x = s[0];"], None),
    (["s[id] = 1;", RELEASE, ACQUIRE, "x = s[1];"], (3, 0)),
    ([RELEASE, "s[id] = 1;", ACQUIRE, "x = s[0];"], (3, 1)),
    (["s[id] = 1;", "if (atomicAdd(flag, 1) == 15)", "x = s[3];"], (2, 0)),
    (["s[id] = 1; memoryBarrierShared();", "if (atomicAdd(flag, 1) == 15)", "x = s[3];"], (2, 0)),
    (["s[id] = 1; memoryBarrierShared();", "if (atomicAdd(flag, 1) == 15) { memoryBarrierShared();",
      "x = s[3]; }"], None),
    (["s[id] = 1; memoryBarrier();", "if (atomicAdd(data.w[0], 1) % 16 == 0) { memoryBarrier();",
      "x = s[3]; }"], None),
]  # fmt: skip


class Races(RunTest):
    def races_in(self, variables, cases):
        """The pairs of statements that race, in each list of statements."""
        tools.need("glslang")
        tools.need_current_judges()
        text = f"{HEADER}{variables} void main() {{ {SET_UP}"
        for number, statements in enumerate(cases):
            text += "\n".join([f"if (chosen == {number}) {{", "#line 1", *statements, "}"])
        (self.folder / "m.comp").write_text(text + "}")
        tools.check(
            "glslang", "-V", "-g", "--target-env", "vulkan1.2", "m.comp", "-o", "m.spv", cwd=self.folder
        )
        options = ("--engine=interp", "--subgroup-size=4", "--buffer=0:0=in", "--groups=2,1,1")
        for number in range(len(cases)):
            done = tools.run("spry", "run", "m.spv", f"--spec=0={number}", *options, cwd=self.folder)
            self.assertEqual(done.returncode, 0, done.stderr)
            pairs = re.findall(r"warning: m.comp:(\d+): .*data race .* at m.comp:(\d+), with no", done.stderr)
            self.assertEqual(len(pairs), done.stderr.count("\n"), done.stderr)
            yield [(int(later) - 1, int(earlier) - 1) for later, earlier in pairs]

    def test_each_case(self):
        found = self.races_in(VARIABLES, [statements for statements, _ in CASES])
        tools.fail_on(
            f"{' '.join(statements)}: {pairs}, not {race}"
            for (statements, race), pairs in zip(CASES, found)
            if pairs != ([race] if race else [])
        )

    def test_blocks_that_overlap(self):
        blocks = "shared Words { uint s[16], flag; }; shared Halves { uint16_t h[32]; };"
        found = self.races_in(
            blocks, [["s[id] = 1;", f"x = h[2 * id + {step}];"] for step in ("1", "2 & 31")]
        )
        self.assertEqual(list(found), [[], [(1, 0)]])


if __name__ == "__main__":
    tools.main()
