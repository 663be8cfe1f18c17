"""Each way that x86-64 selection treats an address or a value gives what plain Python computes."""

import itertools
import random
import re
import struct
import tempfile
import unittest
from pathlib import Path

from support import tools

WORD = 2**32
HEADER = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;
layout(push_constant) uniform Push {{ uint shift; uint active_bits; }};
layout(constant_id = 0) const uint which = 0;
"""

# Each means the same in GLSL and, modulo 2^32, in Python; and no two invocations get one index.
INDICES = ("i + shift", "3 * i + shift", "shift - i", "(i ^ 5) + shift", "i * i + shift", "(i << 24) + shift")
SHIFTS = (0, 45, WORD - 3, 2**30)
ELEMENTS = {"uint8_t": "B", "uint16_t": "H", "uint": "I", "uvec2": "2I", "uvec3": "3I", "uvec4": "4I"}


class SelectionTest(unittest.TestCase):
    def setUp(self):
        tools.need("glslang")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def build(self, size, text):
        source = self.folder / "test.comp"
        source.write_text(HEADER.format(*size) + text)
        return tools.build_module(source, self.folder / "test.spv", "vulkan1.2")

    def run_on(self, module, which, push, buffers, *options):
        (self.folder / "push").write_bytes(struct.pack("<2I", *push))
        arguments = ["--groups", "1,1,1", "--push", "push", "--spec", f"0={which}", *options]
        for binding, content in enumerate(buffers):
            (self.folder / str(binding)).write_bytes(content)
            arguments += ["--buffer", f"0:{binding}={binding}:{binding}"]
        tools.check("spry", "run", module, *arguments, cwd=self.folder)
        return [(self.folder / str(binding)).read_bytes() for binding in range(len(buffers))]


class Accesses(SelectionTest):
    def build_swaps(self, name, invocations):
        """An odd `which` leaves some invocations out. The last index is the same in all, and only read."""
        cases = "".join(
            f"case {number}: old = far[{text}]; far[{text}] = near[i]; break;"
            for number, text in enumerate(INDICES)
        )
        return self.build(
            (invocations, 1, 1),
            f"""layout(binding = 0, scalar) buffer Far {{ {name} far[]; }};
            layout(binding = 1, scalar) buffer Near {{ {name} near[]; }};
            void main() {{
                uint i = gl_LocalInvocationID.x;
                if (which % 2 == 1 && (active_bits >> (i & 31) & 1) == 0)
                    return;
                {name} old;
                switch (which / 2) {{ {cases} default: old = far[shift]; }}
                near[i] = old;
            }}""",
        )

    def test_in_range_and_out_of_it(self):
        chance = random.Random(1)
        for (name, code), invocations in zip(ELEMENTS.items(), (32, 13, 64, 16, 24, 32)):
            module = self.build_swaps(name, invocations)
            size = struct.calcsize(code)
            for which, shift in itertools.product(range(2 * len(INDICES) + 2), SHIFTS):
                text = (*INDICES, "shift")[which // 2]
                active = chance.getrandbits(32) | 0xFF00 if which % 2 else WORD - 1
                # The last element is cut short, and so is out of range.
                given = [chance.randbytes(51 * size - 1), chance.randbytes(invocations * size)]
                far, near = map(bytearray, given)
                for i in (i for i in range(invocations) if active >> i % 32 & 1):
                    index = eval(text, {"i": i, "shift": shift}) % WORD
                    there, here = (slice(at * size, (at + 1) * size) for at in (index, i))
                    old = far[there] if index < 50 else bytes(size)
                    if text in INDICES and index < 50:
                        far[there] = near[here]
                    near[here] = old
                with self.subTest(element=name, index=text, shift=shift, which=which):
                    self.assertEqual(self.run_on(module, which, (shift, active), given), [far, near])


class WildIndices(SelectionTest):
    def test_shared_and_private_arrays_are_checked_even_if_buffers_are_not(self):
        module = self.build(
            (64, 1, 1),
            """layout(binding = 0) buffer Data { uint data[]; };
            shared uint words[64];
            void main() {
                uint i = gl_LocalInvocationID.x, far = data[i], own[4] = uint[4](7, 7, 7, 7);
                words[i] = i;
                barrier();
                words[far] = words[shift] = words[i + shift] = own[far] = own[shift] = 1;
                atomicAdd(words[far], 1);
                barrier();
                data[i] = words[i] + words[far] + words[shift] + words[i + shift] + own[i % 4];
            }""",
        )
        far = struct.pack("<64I", *((i + 1) << 22 for i in range(64)))
        for options in ((), ("--unchecked",)):
            (data,) = self.run_on(module, 0, (1 << 28, 0), [far], *options)
            self.assertEqual(struct.unpack("<64I", data), tuple(range(7, 71)), options)

    def test_an_index_that_may_be_undefined_is_not_taken_to_be_aligned(self):
        """Eight words from any base below 64 could run past the array, so each lane must mask its own."""
        module = self.build(
            (8, 1, 1),
            """layout(binding = 0) buffer Data { uint data[]; };
            shared uint words[64];
            void main() {
                uint i = gl_LocalInvocationID.x, index;
                if (which == 1)
                    index = i;
                if (shift > 0)
                    index = 8 * data[0] + i;
                words[i] = i;
                barrier();
                data[i] = words[index & 63];
            }""",
        )
        for which, gathers in ((0, True), (1, False)):
            listing = tools.check("spry", "compile", "-S", "-O0", module, "--spec", f"0={which}")
            self.assertEqual("vpgatherdd" in listing, gathers, listing)


def expression(chance, depth):
    """Arithmetic of the kinds that keep a value affine, or nearly do."""
    if not depth:
        return chance.choice(("x", "x", "i", "i", "y", "z", "shift"))
    left = expression(chance, depth - 1)
    operator = chance.choice(("+", "-", "*", "&", "|", "^", "<<", ">>", "//", "%"))
    if operator in "+-" and chance.random() < 0.6:
        right = expression(chance, chance.randrange(depth))
    elif operator in ("<<", ">>"):
        right = str(chance.choice((1, 2, 3, 4, 5, 28, 29)))
    else:
        right = str(chance.choice((1, 2, 3, 4, 7, 8, 15, 16, 24, 31, 32, 56, 2**31, WORD - 8, WORD - 1)))
    return f"(({left} {operator} {right}) & {WORD - 1})"


class Shapes(SelectionTest):
    def test_values_made_from_the_ids(self):
        chance = random.Random(2)
        sizes = (
            (64, 1, 1),
            (8, 8, 1),
            (16, 2, 3),
            (24, 4, 1),
            (4, 4, 4),
            (5, 3, 7),
            (1, 32, 1),
            (32, 32, 1),
        )
        for size in sizes:
            texts = [expression(chance, chance.randint(1, 4)) for _ in range(24)]
            count = size[0] * size[1] * size[2]
            unsigned = (re.sub(r"\d+", r"\g<0>u", text).replace("//", "/") for text in texts)
            body = "".join(f"results[{row * count} + i] = {text};\n" for row, text in enumerate(unsigned))
            module = self.build(
                size,
                f"""layout(binding = 0) buffer Results {{ uint results[]; }};
                void main() {{
                    uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y, z = gl_LocalInvocationID.z;
                    uint i = gl_LocalInvocationIndex;
                    {body}
                }}""",
            )
            shift = chance.getrandbits(32)
            (results,) = self.run_on(module, 0, (shift, 0), [bytes(4 * count * len(texts))])
            ids = list(enumerate(itertools.product(*map(range, reversed(size)))))
            for text, row in zip(texts, struct.iter_unpack(f"<{count}I", results)):
                code = compile(text, "expression", "eval")
                wanted = [
                    eval(code, {"i": i, "x": x, "y": y, "z": z, "shift": shift}) for i, (z, y, x) in ids
                ]
                with self.subTest(size=size, value=text):
                    self.assertEqual(list(row), wanted)


if __name__ == "__main__":
    tools.main()
