"""`spry check` and `spry opt --check`, on pairs of shaders whose relation follows from their languages."""

import itertools
import sys
import tempfile
import unittest
from pathlib import Path

from support import tools

SAME, DIFFERENT, UNKNOWN = range(3)

EXTENSIONS = {
    "demote": "GL_EXT_demote_to_helper_invocation",
    "nonuniformEXT": "GL_EXT_nonuniform_qualifier",
    "rayQuery": "GL_EXT_ray_query",
    "rayPayload": "GL_EXT_ray_tracing",
    "Mesh": "GL_EXT_mesh_shader",
    "buffer_reference": "GL_EXT_buffer_reference",
    "coopmat": "GL_KHR_cooperative_matrix GL_KHR_memory_scope_semantics",
}

COMPUTE = """layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint u[8]; float f[8]; uint results[]; };
layout(push_constant) uniform Push { uint n; float scale; };
shared uint staged[4];
#define I gl_LocalInvocationIndex
"""
FRAGMENT = """layout(location = 0) in vec4 v;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D first;
layout(binding = 1) uniform sampler2D second;
layout(binding = 2) buffer Data { float total; };
"""

# A stage, a shader with a gap, what fills it in A, what must be accepted there, and what must be rejected.
CASES = {
    "a rare branch": (
        "comp",
        COMPUTE + "void main() { results[I] = u[I]; if (n == 77777u && u[I] == 4242u) results[I] = @; }",
        "1u",
        ["n - 77776u"],
        ["2u"],
    ),
    "a switch": (
        "comp",
        COMPUTE
        + "void main() { switch (n) { case 900u: results[I] = @; break; default: results[I] = 5u; } }",
        "3u",
        [],
        ["4u"],
    ),
    "a tie": (
        "comp",
        COMPUTE + "void main() { results[I] = uint(@); }",
        "n < 500u",
        ["n <= 499u"],
        ["n <= 500u"],
    ),
    "a store more or less": (
        "comp",
        COMPUTE + "void main() { results[I] = 1u; @ }",
        "f[I] = 2.5;",
        ["f[I] = 9.0; f[I] = 2.5; u[I] = u[I];"],
        ["", "f[I] = 2.5; u[I] = 1234u;"],
    ),
    "undefined in A": (
        "comp",
        COMPUTE + "void main() { uint x; if (n > 2u) x = n; @ results[I] = x; }",
        "",
        ["x = n;"],
        ["x = 3u;", "x = n / (n - 3u) * 0u + n;"],
    ),
    "rounding": (
        "comp",
        COMPUTE + "void main() { float x = f[I]; f[I] = @; }",
        "(x * 0.1 + scale) / 3.0 - x * 0.0333",
        ["fma(x, 0.1 / 3.0 - 0.0333, scale * (1.0 / 3.0))"],
        ["(x * 0.1 + scale) / 3.0 - x * 0.03331"],
    ),
    "a branch on a near tie": (
        "comp",
        COMPUTE + "void main() { results[I] = @ >= float(u[I]) ? 7u : 9u; f[I] = 1.5; }",
        "float(u[I] * 41u) / 41.0",
        ["float(u[I] * 41u) * (1.0 / 41.0)"],
        [],
    ),
    "precise": (
        "comp",
        COMPUTE + "void main() { precise float y = @; f[I] = y; }",
        "(f[I] + 1000.1) + scale",
        ["scale + (1000.1 + f[I])"],
        ["f[I] + (1000.1 + scale)"],
    ),
    "a barrier": (
        "comp",
        COMPUTE + "void main() { staged[I] = u[I]; @ results[I] = staged[3u - I]; }",
        "barrier();",
        ["barrier(); barrier();"],
        [""],
    ),
    "a moved barrier": (
        "comp",
        COMPUTE
        + "#define PUT staged[I] = u[I];\n#define GET results[I] = staged[3u - I];\nvoid main() { @ }",
        "PUT barrier(); GET",
        ["barrier(); PUT barrier(); GET"],
        ["barrier(); PUT GET", "PUT GET barrier();"],
    ),
    "values that must be aimed at": (
        "comp",
        COMPUTE + "layout(constant_id = 0) const int K = 3; void main() { results[I] = 1u; @ }",
        "",
        [],
        [
            f"if ({condition}) results[I] = 2u;"
            for condition in ("K == 12345", "K == -7", "n + 5u == 1000u", "gl_GlobalInvocationID.x > 999u")
        ],
    ),
    "an added output of a fragment": (
        "frag",
        FRAGMENT + "layout(location = 1) out float more; void main() { color = v; @ }",
        "",
        [],
        [
            "gl_FragDepth = 0.5;",
            "gl_SampleMask[0] = 0;",
            "more = 1.0;",
            "if (gl_FragCoord.x > 1000.0) discard;",
        ],
    ),
    "an added output of a vertex": (
        "vert",
        "layout(location = 0) in vec4 v; void main() { gl_Position = v; @ }",
        "float unset; gl_PointSize = unset;",
        ["gl_PointSize = 2.0;", ""],
        ["gl_ClipDistance[0] = -1.0;"],
    ),
    "interpolation decorations": (
        "frag",
        "layout(location = 0) @ layout(location = 0) out vec4 color; void main() { color = v; }",
        "noperspective in vec4 v;",
        ["in Block { noperspective vec4 v; };"],
        ["in vec4 v;", "flat in vec4 v;", "noperspective centroid in vec4 v;"],
    ),
    "a race": (
        "comp",
        COMPUTE + "void main() { f[I] = scale; @ }",
        "if (I < 2u) results[0] = 1u; else results[0] = 2u;",
        ["if (I >= 2u) results[0] = 2u; else results[0] = 1u;"],
        [],
    ),
    "a fault or no end in B": (
        "comp",
        COMPUTE + "void main() { results[I] = 1u; @ }",
        "",
        [],
        ["staged[n] = 1u;", "while (n == 3u) {}"],
    ),
    "spec constants": (
        "comp",
        COMPUTE + "layout(constant_id = 4) const uint K = @; }",
        "6u; void main() { results[I] = K",
        [],
        ["7u; void main() { results[I] = K", "6u; void main() { results[I] = 6u"],
    ),
    "buffer addresses": (
        "comp",
        "layout(buffer_reference) buffer Link { uint a, b; }; "
        "layout(push_constant) uniform Push { Link p, q; };"
        "void main() { @ }",
        "p.a = q.b + 1u;",
        ["Link r = q; p.a = 1u + r.b;"],
        ["p.a = q.a + 1u;", "q.a = q.b + 1u;"],
    ),
    "storage images": (
        "comp",
        "layout(binding = 0, r32f) uniform image2D picture; layout(binding = 1) buffer Data { vec4 seen; };\n"
        "#define READ seen = imageLoad(picture, ivec2(1));\n"
        "#define WRITE(x) imageStore(picture, ivec2(1), vec4(x));\n"
        "void main() { @ }",
        "WRITE(2) READ",
        [],
        ["READ WRITE(2)", "WRITE(3) READ", "READ"],
    ),
    "cooperative matrices": (
        "comp",
        "layout(local_size_x = 32) in; layout(binding = 0) buffer Data { float d[]; };\n"
        "#define M(use) coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUse##use>\n"
        "void main() { uint i = gl_LocalInvocationIndex; M(A) a; M(B) b; @ }",
        "coopMatLoad(a, d, 0, 8, 0); coopMatLoad(b, d, 64, 8, 1);"
        "coopMatStore(coopMatMulAdd(a, b, M(Accumulator)(1)), d, 128, 8, 0);",
        [
            "for (uint e = i; e < 64u; e += 32u) { float s = 1.0;"
            "for (uint k = 0u; k < 8u; k++) "
            "s += d[e / 8u * 8u + k] * d[64u + e % 8u * 8u + k]; d[128u + e] = s; }"
        ],
        [
            "coopMatLoad(a, d, 0, 8, 0); coopMatLoad(b, d, 64, 8, 0);"
            "coopMatStore(coopMatMulAdd(a, b, M(Accumulator)(1)), d, 128, 8, 0);"
        ],
    ),
    "ray queries": (
        "comp",
        "layout(binding = 0) uniform accelerationStructureEXT scene; "
        "layout(binding = 1) buffer Data { float t; };"
        "void main() { rayQueryEXT q; rayQueryInitializeEXT(q, scene, 0, 255, vec3(0), 0.0, vec3(t), 9.0);"
        "while (rayQueryProceedEXT(q)) {} @ t = rayQueryGetIntersectionTEXT(q, true); }",
        "",
        ["rayQueryGetIntersectionTypeEXT(q, true);"],
        ["rayQueryProceedEXT(q);"],
    ),
    "images": (
        "frag",
        FRAGMENT + "void main() { color = @; }",
        "texture(first, v.xy / 3.0)",
        ["texture(first, v.xy * (1.0 / 3.0))"],
        ["texture(second, v.xy / 3.0)", "texture(first, v.yx / 3.0)", "textureLod(first, v.xy / 3.0, 0.0)"],
    ),
    "an array of images": (
        "frag",
        FRAGMENT + "layout(binding = 3) uniform sampler2D many[3];"
        "vec4 pick(sampler2D all[3]) { return texture(all[2], v.xy); } void main() { color = @; }",
        "pick(many)",
        ["texture(many[2], v.xy)"],
        ["texture(many[1], v.xy)"],
    ),
    "a sample moved into a branch": (
        "frag",
        FRAGMENT + "void main() { color = v; @ }",
        "vec4 t = texture(first, v.xy); if (v.z > 0.5) color = t;",
        [],
        ["if (v.z > 0.5) color = texture(first, v.xy);"],
    ),
    "derivatives": (
        "frag",
        FRAGMENT + "void main() { color = vec4(@); }",
        "dFdxFine(gl_FragCoord.xy), fwidth(v.x), dFdyCoarse(gl_FragCoord.y * 3.0)",
        ["1, 0, abs(dFdx(v.x)) + abs(dFdy(v.x)), 3"],
        ["0, 1, fwidth(v.x), 3", "1, 0, abs(dFdx(v.x)), 3"],
    ),
    "interpolation": (
        "frag",
        FRAGMENT + "void main() { color = vec4(@); }",
        "interpolateAtOffset(v, v.zw).y",
        ["interpolateAtOffset(v.y, v.zw)"],
        ["interpolateAtOffset(v.y, v.wz)"],
    ),
    "demote": (
        "frag",
        FRAGMENT + "void main() { @ color = dFdx(v); }",
        "if (v.x > 0.5) demote;",
        ["if (v.x > 0.5) { demote; total = 1.0; }"],
        ["if (v.x > 0.5) discard;", "if (v.x > 0.6) demote;", ""],
    ),
    "an execution mode": (
        "frag",
        FRAGMENT + "@ void main() { color = v; }",
        "",
        [],
        ["layout(early_fragment_tests) in;"],
    ),
    "locations, not names": (
        "vert",
        "@ void main() { gl_Position = a; b = a.zy; }",
        "layout(location = 2) in vec4 a; layout(location = 1) out vec2 b;",
        [
            "layout(location = 1) out Block { vec2 b; }; layout(location = 2) in vec4 other;\n"
            "#define a other\n"
        ],
        [
            "layout(location = 2) in vec4 a; layout(location = 1, component = 2) out vec2 b;",
            "layout(location = 3) in vec4 a; layout(location = 1) out vec2 b;",
        ],
    ),
    "geometry": (
        "geom",
        "layout(lines) in; layout(points, max_vertices = 2) out;\n"
        "#define EMIT(i) gl_Position = gl_in[i].gl_Position; EmitVertex();\nvoid main() { @ }",
        "EMIT(0) EMIT(1)",
        ["for (int i = 0; i < 2; i++) { EMIT(i) } gl_Position = vec4(1);"],
        ["EMIT(1) EMIT(0)", "EMIT(0)"],
    ),
    "tessellation": (
        "tesc",
        "layout(vertices = 3) out; "
        "void main() { gl_out[gl_InvocationID].gl_Position = gl_in[@].gl_Position; }",
        "gl_InvocationID",
        ["gl_InvocationID % 3"],
        ["gl_InvocationID % 2"],
    ),
    "mesh": (
        "mesh",
        "layout(local_size_x = 2) in; layout(points, max_vertices = 2, max_primitives = 2) out;"
        "void main() { uint i = gl_LocalInvocationIndex; @ gl_MeshVerticesEXT[i].gl_Position = vec4(i); }",
        "SetMeshOutputsEXT(2, 2);",
        [],
        ["SetMeshOutputsEXT(2, 1);"],
    ),
    "ray tracing": (
        "rchit",
        "layout(binding = 0) uniform accelerationStructureEXT scene; "
        "layout(location = 0) rayPayloadInEXT float given;"
        "layout(location = 1) rayPayloadEXT float own;\n"
        "#define TRACE traceRayEXT(scene, 0, 255, 0, 0, 0, "
        "gl_WorldRayOriginEXT, 0.0, vec3(1), gl_HitTEXT, 1);\n"
        "void main() { @ }",
        "own = 1.0; TRACE given += own;",
        [],
        ["own = 2.0; TRACE given += own;", "own = 1.0; TRACE given += 1.0;"],
    ),
}

KERNELS = """kernel void one(global int *a, global int *b, int n) { a[get_global_id(0)] = n; }
kernel void two(global int *a, global int *b, local float *c, float4 x) { size_t i = get_global_id(0); @ }"""


class Check(unittest.TestCase):
    def setUp(self):
        tools.need("glslc")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.numbers = itertools.count()

    def build_all(self, shaders):
        """Compiles pairs of a stage and a text, in one process since it is slow to start."""
        sources = [f"{next(self.numbers)}.{stage}" for stage, _ in shaders]
        for source, (_, text) in zip(sources, shaders):
            names = " ".join(names for word, names in EXTENSIONS.items() if word in text).split()
            lines = ["#version 460", *(f"#extension {name} : require" for name in names), text]
            (self.folder / source).write_text("\n".join(lines))
        tools.check("glslc", "-c", "--target-env=vulkan1.2", *sources, cwd=self.folder)
        return [next(self.folder.glob(f"{Path(source).stem}.*spv")) for source in sources]

    def build(self, text, *fillings):
        """A compute shader for each filling of the gap."""
        return self.build_all([("comp", COMPUTE + text.replace("@", filling)) for filling in fillings])

    def expect(self, status, *arguments):
        done = tools.run("spry", "check", *arguments)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def test_pairs(self):
        tools.need_current_judges()
        shaders = [
            (stage, text.replace("@", filling))
            for stage, text, own, accepted, rejected in CASES.values()
            for filling in [own, *accepted, *rejected]
        ]
        modules = iter(self.build_all(shaders))
        for name, (_, _, _, accepted, rejected) in CASES.items():
            first = next(modules)
            with self.subTest(name):
                self.expect(SAME, first, tools.optimize(first, self.folder / "b.spv"))
            for filling, second in zip(accepted + rejected, modules):
                with self.subTest(name, filling=filling):
                    self.expect(DIFFERENT if filling in rejected else SAME, first, second)

    def test_kernels(self):
        tools.need("clang-15", "llvm-spirv")

        def build(body, level, name):
            (self.folder / "k.cl").write_text(KERNELS.replace("@", body))
            options = ["-target", "spir64", "-cl-std=CL1.2", level, "-emit-llvm", "-c"]
            tools.check("clang-15", *options, "k.cl", "-o", "k.bc", cwd=self.folder)
            tools.check("llvm-spirv", "k.bc", "-o", name, cwd=self.folder)
            return self.folder / name

        body = "a[i] = 5; b[i] += x.y;"
        first = build(body, "-O0", "a.spv")
        report = self.expect(SAME, first, build(body, "-O2", "b.spv"))
        self.assertRegex(report, r"^'one': no difference .*\n'two': no difference .*\n$")
        report = self.expect(DIFFERENT, first, build("b[i] += x.y; a[i] = 5;", "-O0", "b.spv"))
        self.assertRegex(report, r"^'two': different: aliased buffer")

    def test_a_difference_comes_with_its_inputs(self):
        pair = self.build("void main() { results[I] = n == 31337u ? @ : 0u; }", "8u", "9u")
        report = self.expect(DIFFERENT, *pair)
        self.assertRegex(report, r"^different: buffer 0:0 'Data', byte 64 is 8 in A and 9 in B\ninputs:\n")
        self.assertIn("push constants 'Push', byte 0: 31337\n", report)
        self.assertEqual(self.expect(DIFFERENT, *pair), report)

    def test_bindings_are_as_few_and_as_short_as_a_allows(self):
        text = "layout(binding = 1) uniform Fog { uint near, far; };"
        text += "void main() { uint r = 1u; @ results[I] = r; }"
        guarded = "if (n > 2u) r = far;"
        for first, second, expected in (
            (guarded, "uint x = far; " + guarded, "only B touches buffer 0:1 'Fog', byte 4: nothing need"),
            ("r = near;" + guarded, "uint x = far; r = near;" + guarded, "byte 4: the buffer may end"),
            ("r = far; if (n > 2u) r = near;", "uint x = near; r = far; if (n > 2u) r = x;", None),
            (
                "if (results.length() > 9) r = 2u;",
                "if (results.length() > 9) r = results[9] * 0u + 2u;",
                None,
            ),
        ):
            with self.subTest(second):
                report = self.expect(DIFFERENT if expected else SAME, *self.build(text, first, second))
                self.assertIn(expected or "no difference", report)

    def test_an_image_that_a_does_not_use_may_be_unbound(self):
        text = FRAGMENT + "void main() { color = v; @ }"
        fetch = "texelFetch(second, ivec2(v), 0)"
        gaps = f"if (total > 0.5) color = {fetch};", f"vec4 t = {fetch}; if (total > 0.5) color = t;"
        guarded, eager = self.build_all([("frag", text.replace("@", gap)) for gap in gaps])
        self.assertIn("only B touches buffer 0:1 'second'", self.expect(DIFFERENT, guarded, eager))
        self.expect(SAME, eager, guarded)

    def test_a_descriptor_that_varies_must_be_marked(self):
        for array, use in (
            ("uniform Each { uint v; } each[2]", "each[{}].v"),
            ("uniform usampler2D each[2]", "texelFetch(each[{}], ivec2(0), 0).x"),
            ("uniform utexture2D each[2]; layout(binding = 2) uniform sampler s",
             "textureLod({}(usampler2D(each[{{}}], s)), vec2(0), 0).x"),
            ("layout(r32ui) uniform uimage2D each[2]", "imageAtomicOr(each[{}], ivec2(0), 0u)"),
        ):  # fmt: skip
            text = f"layout(binding = 1) {array}; void main() {{ uint k = I & 1u; @ }}"
            joins = "{{}}" in use
            plain = (use.format("") if joins else use).format("k")
            marked = (use.format("nonuniformEXT") if joins else use).format("nonuniformEXT(k)")
            in_arms, hoisted, declared = self.build(
                text,
                f"if (k == 0u) results[I] = {plain}; else results[I] = {plain};",
                f"results[I] = {plain};",
                f"results[I] = {marked};",
            )
            with self.subTest(array):
                self.assertIn("is not marked NonUniform", self.expect(DIFFERENT, in_arms, hoisted))
                self.expect(DIFFERENT, declared, hoisted)
                self.expect(SAME, in_arms, declared)
                self.expect(SAME, hoisted, hoisted)

    def test_a_discard_is_named_and_not_the_outputs_that_it_drops(self):
        text = FRAGMENT + "void main() { color = v; @ }"
        pair = self.build_all([("frag", text.replace("@", gap)) for gap in ("", "if (v.x > 0.5) discard;")])
        self.assertRegex(self.expect(DIFFERENT, *pair), r"^different: effect 0 .* is none in A and Op")

    def test_a_renamed_entry_point_is_noted(self):
        [module] = self.build("void main() { @ }", "results[I] = n;")
        other = self.folder / "other.spv"
        other.write_bytes(module.read_bytes().replace(b"main", b"mine"))
        self.assertIn(
            "note: the entry point is 'main' in A and 'mine' in B", self.expect(SAME, module, other)
        )

    def test_the_share_of_blocks(self):
        [module] = self.build("void main() { results[I] = 1u; @ }", "if (I > 9u) f[I] = 0.0;")
        self.assertIn("2 of 3 blocks ran (66%)", self.expect(SAME, module, module))

    def test_nothing_meaningful_is_not_a_pass(self):
        reasons = {
            "uint x; results[I] = x;": "undefined",
            "if (I > 9u) results[I] = 1u;": "no output",
            "staged[I + 1u] = 0u; results[I] = 1u;": "out of range",
        }
        for module, reason in zip(self.build("void main() { @ }", *reasons), reasons.values()):
            with self.subTest(reason):
                self.assertRegex(self.expect(UNKNOWN, module, module), f"^cannot tell: .*{reason}")

    def test_options(self):
        text = "layout(constant_id = 1) const float K = 2.0; void main() { f[I] = @; }"
        first, second = self.build(text, "f[I] / 3.0 + K", "f[I] * (1.0 / 3.0) + 1.0")
        one = "--spec=1=0x3F800000"
        self.expect(DIFFERENT, first, second)
        self.expect(SAME, one, "--seed", "5", "--effort=2", first, second)
        self.expect(DIFFERENT, one, "--strict-float", first, second)
        self.assertIn("note: A has no spec constant 9", self.expect(SAME, one, "--spec=9=1", first, second))
        for arguments in (
            ["--effort=0", first, first],
            ["--spec", "1", first, first],
            ["--x"],
            [first],
            [first, "none"],
        ):
            self.assertRegex(self.expect(UNKNOWN, *arguments), "^spry: ")

    def test_opt_names_the_wrong_pass_and_writes_nothing(self):
        tools.need("wrong_spry")
        [module] = self.build("void main() { @ }", "results[I] = u[I] - n;")
        output = self.folder / "out"
        done = tools.run("wrong_spry", "opt", "--check", module, "-o", output)
        self.assertEqual((done.returncode, output.exists()), (1, False))
        self.assertRegex(done.stderr, r"first wrong after step \d+: dead-code\n")
        self.assertEqual(tools.run("spry", "opt", "--check", module, "-o", output).stderr, "")
        self.assertTrue(output.exists())

    def test_the_benchmark_catches_mutants(self):
        self.build("void main() { uint unused = n * n; @ }", "if (n > 4u) results[I] = u[I] + n;")
        table = tools.check(sys.executable, tools.ROOT / "bench" / "check.py", self.folder, "--mutants", "9")
        self.assertIn("| Spry | 1 | 1 (100.0%) | 0 | 0 |", table)
        self.assertIn("| 4 | 3 | 3 (100.0%) | 0 of 0 | 1 of 1 | 2 of 2 |", table)


if __name__ == "__main__":
    tools.main()
