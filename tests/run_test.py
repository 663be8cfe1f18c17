"""`spry run` as a user meets it: its arguments, and what it says of a module that goes wrong."""

import struct
import tempfile
import unittest
from pathlib import Path

from support import tools

HEADER = "#version 450\nlayout(local_size_x = 4) in;\nlayout(binding = 0) buffer Data { uint w[]; } data;\n"
DATA = ("--groups", "1,1,1", "--buffer", "0:0=in:out")


class RunTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.write("in", "4I", 1, 2, 3, 4)

    def write(self, name, layout, *numbers):
        (self.folder / name).write_bytes(struct.pack(layout, *numbers))

    def read(self, name, layout):
        return list(struct.unpack(layout, (self.folder / name).read_bytes()))

    def expect(self, status, message, *arguments):
        done = tools.run("spry", "run", "m.spv", "--engine=interp", *arguments, cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertRegex(done.stderr, message or "^$")
        if status:
            self.assertEqual(done.stderr.count("\n"), 1)
            self.assertFalse((self.folder / "out").exists())
        return done.stdout


class Shaders(RunTest):
    def compile(self, text, header=HEADER, name="m.comp", debug="-g"):
        tools.need("glslang")
        (self.folder / name).write_text(header + text)
        tools.check("glslang", "-V", debug, "--target-env", "vulkan1.2", name, "-o", "m.spv", cwd=self.folder)

    def test_constants_and_repeats(self):
        self.compile("""layout(constant_id = 7) const uint size = 1;
            layout(push_constant) uniform Push { uint step; };
            layout(set = 1, binding = 2) uniform Scale { uint scale; };
            void main() {
                uint row[size + 1];
                data.w[gl_GlobalInvocationID.x] += row.length() * scale + step;
            }""")
        self.write("push", "I", 100)
        self.write("scale", "I", 10)
        options = ("--spec", "7=0x2", "--push", "push", "--uniform", "1:2=scale", "--repeat", "3")
        printed = self.expect(0, "", "--engine=interp", *DATA, *options)
        self.assertEqual(
            [line.split()[0] for line in printed.splitlines()], ["device", "compile_ms", "run_ms"]
        )
        self.assertEqual(self.read("out", "4I"), [131, 132, 133, 134])

    def test_buffer_addresses(self):
        self.compile("""#extension GL_EXT_buffer_reference : require
            layout(buffer_reference) buffer Row { uint w[]; };
            layout(push_constant) uniform Push { uint shift; Row row; };
            void main() { row.w[gl_GlobalInvocationID.x + shift] *= 2; }""")
        options = ("--groups", "1,1,1", "--push", "push", "--address", "8=in:out")
        self.write("push", "I", 1)
        self.expect(1, "out of range: 4 bytes at offset 16 of mapped memory", *options)
        self.write("push", "I", 0)
        self.expect(0, "", *options)
        self.assertEqual(self.read("out", "4I"), [2, 4, 6, 8])

    def test_faults_name_their_line(self):
        faults = {
            "data.w[id + 1] = 0;": "out of range: 4 bytes at offset 16 of 'data', which has 16 .invocation 3",
            "uint rows[2][2]; rows[0][id] = 0;": "out of range: an index is outside its array in 'rows'",
            "if (id < 3) barrier();": "divergent barrier: 3 of 4",
            "uint unset; if (unset > 0) data.w[0] = 0;": "a branch depends on an undefined value",
            "data.w[1 / (id - id)] = 0;": "the address depends on an undefined value",
            "while (id < 9) data.w[0]++;": "limit of 5000 steps",
        }
        if not tools.has_current_judges():
            tools.note_skip("lines from -gV", "this glslang's are off by one")
        for debug in ("-g", "-gV") if tools.has_current_judges() else ("-g",):
            for statement, message in faults.items():
                with self.subTest(statement, debug=debug):
                    self.compile(
                        f"void main() {{ uint id = gl_GlobalInvocationID.x;\n{statement}\n}}", debug=debug
                    )
                    self.expect(1, f"^spry: m.spv: m.comp:5: .*{message}", *DATA, "--max-steps", "5000")

    def test_undefined_bits_are_followed_into_the_output(self):
        self.compile(
            "shared uint unset; void main() { data.w[0] = unset & 0; data.w[2] = (unset & 0xFF) << 8; }"
        )
        self.expect(
            0, "warning: 1 bytes of 'data' are undefined, the first at offset 9, from m.comp:4", *DATA
        )

    def test_a_descriptor_that_differs_within_a_subgroup_must_be_marked(self):
        text = """#extension GL_EXT_nonuniform_qualifier : require
            layout(binding = 1) uniform Each { uint v; } each[2];
            void main() { uint id = gl_GlobalInvocationID.x, k = id / 2; @ }"""
        self.write("five", "I", 5)
        options = (*DATA, "--uniform", "0:1.0=in", "--uniform", "0:1.1=five")
        for statement, lanes, warning in (
            ("data.w[id] = each[k].v;", "4", "m.comp:6: OpLoad: .* not marked NonUniform"),
            ("data.w[id] = each[k].v;", "2", ""),
            ("data.w[id] = each[nonuniformEXT(k)].v;", "4", ""),
            ("if (k == 0) data.w[id] = each[k].v; else data.w[id] = each[k].v;", "4", ""),
        ):
            with self.subTest(statement, lanes=lanes):
                self.compile(text.replace("@", statement))
                self.expect(0, warning, *options, "--subgroup-size", lanes)
                self.assertEqual(self.read("out", "4I"), [1, 1, 5, 5])

    def test_an_initializer_reaches_the_workgroup_blocks_that_overlap_it(self):
        tools.need("spirv-as")
        tools.build_module(
            tools.ROOT / "tests/run/workgroup-alias.spvasm", self.folder / "m.spv", "vulkan1.2"
        )
        self.write("in", "8I", *range(8))
        self.expect(0, "", "--groups", "8,1,1", "--buffer", "0:0=in:out")
        self.assertEqual(self.read("out", "8I"), [0] * 8)

    def test_missing_and_short_inputs_name_the_variable(self):
        self.compile("""layout(binding = 3) uniform Sizes { uvec4 a; uint b; } sizes;
            layout(binding = 4) buffer Unused { uint u; };
            layout(push_constant) uniform Push { uint p; };
            void main() { data.w[0] = sizes.b + p; }""")
        self.write("sizes", "5I", *range(5))
        self.expect(1, "variable 'sizes': no buffer is bound at 0:3", *DATA)
        self.expect(1, "variable 'sizes': it needs 20 bytes, and was given 16", *DATA, "--uniform", "0:3=in")
        self.expect(1, "variable 'Push': it needs 4 bytes, and was given 0", *DATA, "--uniform", "0:3=sizes")
        self.expect(1, "absent: cannot read", *DATA, "--uniform", "0:3=absent")
        self.expect(1, "is named 'other'", *DATA, "--entry", "other")
        self.expect(1, "fixes its local size at 4,1,1", *DATA, "--local", "2")

    def test_what_is_unsupported_is_named(self):
        self.compile("""#extension GL_ARB_sparse_texture2 : require
            layout(binding = 1) uniform usampler2D image;
            void main() { uvec4 texel; data.w[0] = sparseTexelFetchARB(image, ivec2(0), 0, texel); }""")
        self.expect(1, "OpImageSparseFetch", *DATA, "--engine=native")
        self.compile("#version 450\nvoid main() {}", header="", name="m.frag")
        self.expect(1, "it is a fragment shader", *DATA)


class Kernels(RunTest):
    SOURCE = """typedef struct { char tag; int number; } Pair;
        kernel void gather(global float *out, local float *shared, float3 v, short s,
                           Pair pair, global int *none) {
            size_t id = get_local_id(0);
            pair.number += id;
            shared[id] = v.x + v.y * v.z * s + pair.number + get_global_id(0) * 100 + get_work_dim() + !none;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[id] = shared[3 - id];
        }"""
    ARGUMENTS = ("buffer:in:out", "local:16", "float3:0.5,2,3", "short:-2", "bytes:pair", "null")

    def compile(self, target="spir64"):
        tools.need("clang-15", "llvm-spirv")
        (self.folder / "m.cl").write_text(self.SOURCE)
        options = ("-target", target, "-O0", "-fno-discard-value-names", "-emit-llvm", "-c")
        tools.check("clang-15", *options, "m.cl", "-o", "m.bc", cwd=self.folder)
        tools.check("llvm-spirv", "m.bc", "-o", "m.spv", cwd=self.folder)
        self.write("pair", "bi", 1, 20)

    def launch(self, status, message, arguments, local=("--local", "4", "--offset", "5")):
        self.expect(status, message, "--groups", "1,1,1", *local, *(f"--arg={text}" for text in arguments))

    def test_every_kind_of_argument(self):
        for target in ("spir", "spir64"):
            self.compile(target)
            self.launch(0, "", self.ARGUMENTS)
            self.assertEqual(self.read("out", "4f"), [813.5, 712.5, 611.5, 510.5])

    def test_unfit_arguments(self):
        self.compile()
        good = self.ARGUMENTS
        self.launch(1, "no local size", good, local=())
        self.launch(1, "argument 5.*: it needs a buffer, and was given nothing", good[:-1])
        self.launch(1, "argument 6: the entry point takes only 6", [*good, "int:1"])
        self.launch(1, "argument 3.*: it needs 2 bytes, and was given 4", [*good[:3], "int:1", *good[4:]])
        self.launch(1, "argument 1.*: it needs local memory", [good[0], "null", *good[2:]])
        self.launch(1, "out of range: 4 bytes at offset 12", [good[0], "local:12", *good[2:]])


class Usage(RunTest):
    def test_bad_arguments(self):
        self.expect(2, "needs --groups")
        for option in (
            "--groups=1,1",
            "--groups=0,1,1",
            "--engine=fast",
            "--buffer=0:0=in",
            "--buffer=1=in",
            "--uniform=0:1=in:out",
            "--spec=1",
            "--arg=char:128",
            "--arg=uint:-1",
            "--arg=float2:1",
            "--arg=word:1",
            "--offset=1",
            "--repeat",
            "--fast",
        ):
            with self.subTest(option):
                self.expect(2, f"^spry: {option.partition('=')[0]} .*see 'spry run --help'", *DATA, option)

    def test_help(self):
        self.assertIn("--arg", self.expect(0, "", "--help"))


if __name__ == "__main__":
    tools.main()
