"""Kernels whose control flow is a random graph, mostly irreducible, give what following the graph gives."""

import random
import struct
import tempfile
import unittest
from pathlib import Path

from support import tools

INVOCATIONS, STEPS, MASK = 8, 40, 0xFFFFFFFF
FACTOR = 2654435761

HEADER = f"""OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical32 OpenCL
OpEntryPoint Kernel %main "main" %ids
OpDecorate %ids BuiltIn GlobalInvocationId
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%uint3 = OpTypeVector %uint 3
%input = OpTypePointer Input %uint3
%pointer = OpTypePointer CrossWorkgroup %uint
%type = OpTypeFunction %void %pointer
%ids = OpVariable %input Input
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%shift = OpConstant %uint 30
%steps = OpConstant %uint {STEPS}
%factor = OpConstant %uint {FACTOR}
%main = OpFunction %void None %type
%buffer = OpFunctionParameter %pointer
%entry = OpLabel
%id3 = OpLoad %uint3 %ids
%id = OpCompositeExtract %uint %id3 0
%place = OpInBoundsPtrAccessChain %pointer %buffer %id
OpBranch %block0"""


def reachable(graph, avoided=None):
    found = [0] if avoided != 0 else []
    for block in found:
        found += [each for each in dict.fromkeys(graph[block]) if each not in found and each != avoided]
    return found


class Kernel:
    """Each block mixes its number and a dominator's value into a hash, which chooses the next block."""

    def __init__(self, seed):
        choose = random.Random(seed)
        count = choose.randint(3, 24)
        near = [range(max(0, block - 3), min(count, block + 4)) for block in range(count)]
        self.graph = [choose.choices(near[block], k=choose.choice((2, 2, 4))) for block in range(count)]
        self.blocks = reachable(self.graph)
        self.borrowed = {}
        for block in self.blocks:
            above = [each for each in self.blocks if block not in reachable(self.graph, each)]
            self.borrowed[block] = choose.choice([each for each in above if each != block] or [None])

    def block_text(self, n):
        sources = [each for each in self.blocks if n in self.graph[each]]
        hashes = " ".join(["%id %entry"] * (n == 0) + [f"%hash{each} %choice{each}" for each in sources])
        steps = " ".join(["%zero %entry"] * (n == 0) + [f"%next{each} %choice{each}" for each in sources])
        borrowed = "%one" if self.borrowed[n] is None else f"%hash{self.borrowed[n]}"
        targets = [f"%block{each}" for each in self.graph[n]]
        cases = " ".join(f"{value} {target}" for value, target in enumerate(targets[:-1]))
        return f"""%block{n} = OpLabel
            %old{n} = OpPhi %uint {hashes}
            %step{n} = OpPhi %uint {steps}
            %product{n} = OpIMul %uint %old{n} %factor
            %sum{n} = OpIAdd %uint %product{n} {borrowed}
            %hash{n} = OpBitwiseXor %uint %sum{n} %number{n}
            %next{n} = OpIAdd %uint %step{n} %one
            %is_done{n} = OpIEqual %bool %next{n} %steps
            OpBranchConditional %is_done{n} %end{n} %choice{n}
            %end{n} = OpLabel
            OpStore %place %hash{n}
            OpReturn
            %choice{n} = OpLabel
            %bits{n} = OpShiftRightLogical %uint %hash{n} %shift
            OpSwitch %bits{n} {targets[-1]} {cases}"""

    def text(self):
        numbers = "".join(f"%number{n} = OpConstant %uint {n * 0x9E3779B9 & MASK}\n" for n in self.blocks)
        header = HEADER.replace("%main = ", numbers + "%main = ")
        return "\n".join([header, *map(self.block_text, self.blocks), "OpFunctionEnd\n"])

    def follow(self, value):
        block = 0
        latest: dict[int | None, int] = {None: 1}
        for _ in range(STEPS):
            value = (value * FACTOR + latest[self.borrowed[block]] ^ block * 0x9E3779B9) & MASK
            latest[block] = value
            block = self.graph[block][min(value >> 30, len(self.graph[block]) - 1)]
        return value


class Graphs(unittest.TestCase):
    def test_random_graphs(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        source, before, after = folder / "graph.spvasm", folder / "before", folder / "after"
        before.write_bytes(bytes(4 * INVOCATIONS))
        for seed in range(40):
            kernel = Kernel(seed)
            source.write_text(kernel.text())
            for module in (source, tools.optimize(source, folder / "graph.spv")):
                arguments = ["--local", f"{INVOCATIONS},1,1", "--arg", f"buffer:{before}:{after}"]
                tools.check("spry", "run", module, "--engine=interp", "--groups", "1,1,1", *arguments)
                results = list(struct.unpack(f"<{INVOCATIONS}I", after.read_bytes()))
                self.assertEqual(results, list(map(kernel.follow, range(INVOCATIONS))), f"seed {seed}")


if __name__ == "__main__":
    tools.main()
