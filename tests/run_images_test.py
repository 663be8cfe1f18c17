"""Images as a user of `spry run` meets them: files, arrays, separate samplers, and what is refused."""

import struct
import zlib

import run_test
from support import tools

ENGINES = ("interp", "native")
HEADER = """#version 460
#extension GL_EXT_shader_image_load_formatted : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 8) in;
layout(set = 1, binding = 0) buffer Data { float f[]; } data;
#define X int(gl_GlobalInvocationID.x)
#define AT ivec2(gl_GlobalInvocationID)
"""
COPY = """layout(binding = 0) uniform image2D source;
    layout(binding = 1) uniform image2D target;
    void main() { imageStore(target, AT, imageLoad(source, AT)); }"""
GREY, RGB, PALETTE, GREY_AND_ALPHA, RGBA = 0, 2, 3, 4, 6


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width, depth, kind, rows, *extra, interlaced_height=0):
    shape = width, interlaced_height or len(rows), depth, kind, 0, 0, interlaced_height > 0
    header = chunk(b"IHDR", struct.pack(">2I5B", *shape))
    data = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + bytes(row) for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(extra) + data + chunk(b"IEND", b"")


class Images(run_test.RunTest):
    def compile(self, text):
        run_test.Shaders.compile(self, text, HEADER)

    def succeed(self, *arguments, rows=1):
        warnings = r"\A(.*the texel is outside its image.*\n)*\Z"
        return self.expect(0, warnings, "--groups", f"1,{rows},1", *arguments)

    def floats(self, *arguments):
        """What both engines leave in the buffer, unoptimized and optimized."""
        self.write("zeros", "8f", *[0] * 8)
        results = []
        for options in (["--engine=interp"], ["--engine=native", "-O0"], ["--engine=native", "--verify"]):
            self.succeed("--buffer", "1:0=zeros:floats", *options, *arguments)
            results.append([round(number, 4) for number in self.read("floats", "8f")])
        self.assertEqual(results, results[:1] * 3)
        return results[0]

    def texels_of(self, name, *view, rows=1):
        self.compile(COPY)
        views = [word for text in view for word in ("--view", f"0:0={text}", "--view", f"0:1={text}")]
        self.succeed("--image", f"0:0={name}", "--image", "0:1=:raw", *views, rows=rows)
        return list((self.folder / "raw").read_bytes())

    def test_every_kind_of_png_gives_its_own_numbers(self):
        gamma = chunk(b"gAMA", struct.pack(">I", 100000))
        palette = chunk(b"PLTE", bytes([1, 2, 3, 4, 5, 6])), chunk(b"tRNS", bytes([9]))
        for file, view, expected in (
            (png(2, 8, RGBA, [range(8)], gamma), [], list(range(8))),
            (png(1, 8, RGB, [[7, 8, 9]]), [], [7, 8, 9, 255]),
            (png(2, 1, GREY, [[0x40]]), [], [0, 0, 0, 255, 255, 255, 255, 255]),
            (png(2, 8, PALETTE, [[1, 0]], *palette), [], [4, 5, 6, 255, 1, 2, 3, 9]),
            (png(1, 16, RGBA, [range(8)]), ["rgba16"], [1, 0, 3, 2, 5, 4, 7, 6]),
            (png(1, 8, RGB, [[7, 8, 9]]), ["b8g8r8a8_unorm"], [9, 8, 7, 255]),
            (
                png(2, 16, GREY, [[1, 2, 3, 4]], chunk(b"tRNS", bytes([3, 4]))),
                ["rgba16"],
                [2, 1] * 3 + [255] * 2 + [4, 3] * 3 + [0] * 2,
            ),
            (png(1, 8, GREY_AND_ALPHA, [[5, 6]]), [], [5, 5, 5, 6]),
            (png(2, 8, GREY, [[5], [6]], interlaced_height=1), ["r8"], [5, 6]),
        ):
            (self.folder / "in.PNG").write_bytes(file)
            self.assertEqual(self.texels_of("in.PNG", *view), expected)

    def test_a_png_comes_back_as_it_was_written(self):
        for view, size, kind in (("rgba8", 4, (8, RGBA)), ("r16", 2, (16, GREY)), ("rg8", 2, (8, RGB))):
            texels = [37 * index % 256 for index in range(15 * size)]
            self.write("texels", f"{len(texels)}B", *texels)
            self.compile(COPY)
            images = "--image", "0:0=texels", "--view", f"0:0={view},5x3", "--view", f"0:1={view}"
            self.succeed(*images, "--image", "0:1=:out.png", "--engine=native", rows=3)
            self.assertEqual(
                struct.unpack(">2I2B", (self.folder / "out.png").read_bytes()[16:26]), (5, 3, *kind)
            )
            self.assertEqual(self.texels_of("out.png", view, rows=3), texels)

    def test_srgb_layers_and_declared_formats(self):
        self.compile("""layout(binding = 0) uniform sampler2DArray colors;
            layout(binding = 1, r16ui) uniform uimage2D numbers;
            void main() {
                data.f[X] = X < 4 ? textureLod(colors, vec3(0, 0, X), 0).r
                                  : imageLoad(numbers, ivec2(0, X - 4)).r;
            }""")
        (self.folder / "a.png").write_bytes(png(1, 8, GREY, [[0], [128], [255]]))
        found = self.floats("--image", "0:0=a.png", "--view", "0:0=r8_srgb,layers=3", "--image", "0:1=a.png")
        self.assertEqual(found, [0, 0.2159, 1, 1, 0, 128, 255, 0])

    def test_a_number_too_large_for_its_channel_is_clamped(self):
        self.compile("""layout(binding = 0, r8ui) uniform uimage2D numbers;
            void main() { data.f[X] = imageLoad(numbers, ivec2(X % 2, 0)).r; }""")
        (self.folder / "a.png").write_bytes(png(2, 16, GREY, [[0, 7, 1, 7]]))
        self.assertEqual(self.floats("--image", "0:0=a.png"), [7, 255] * 4)

    def test_the_words_of_a_sampler(self):
        self.compile("""layout(binding = 0) uniform sampler1D row;
            void main() { data.f[X] = textureLod(row, (X - 2) / 4.0 + 0.125, 0).r; }""")
        self.write("row", "2f", 2, 10)
        for words, expected in (
            ("nearest", [10, 10, 2, 2, 10, 10, 2, 2]),
            ("mirror", [2, 2, 2, 2, 10, 10, 10, 10]),
            ("border,white", [1, 1, 2, 2, 10, 10, 1, 1]),
            ("linear,clamp", [2, 2, 2, 4, 8, 10, 10, 10]),
            ("unnormalized,border", [0, 0, 2, 2, 2, 2, 10, 10]),
        ):
            self.assertEqual(
                self.floats("--image", "0:0=row", "--view", "0:0=r32f", "--sampler", f"0:0={words}"), expected
            )

    def test_arrays_whose_elements_differ_in_state_and_between_lanes(self):
        self.compile("""layout(binding = 0) uniform texture2D images[];
            layout(binding = 1) uniform sampler samplers[2];
            float look(texture2D image, sampler how) {
                return textureLod(nonuniformEXT(sampler2D(image, how)), vec2(0.5), 0).r;
            }
            void main() {
                data.f[X] = look(images[nonuniformEXT(X / 2 % 3)], samplers[nonuniformEXT(X % 2)]);
            }""")
        self.write("bytes", "2B", 0, 255)
        self.write("halves", "2e", 3, 5)
        self.write("words", "4f", 0, 0, 10, 20)
        arguments = ["--sampler", "0:1=nearest", "--sampler", "0:1.1=linear"]
        for element, (name, view) in enumerate((("bytes", "r8"), ("halves", "r16f"), ("words", "r32f,2x2"))):
            arguments += ["--image", f"0:0.{element}={name}", "--view", f"0:0.{element}={view}"]
        self.assertEqual(self.floats(*arguments), [1, 0.5, 5, 4, 20, 7.5, 1, 0.5])

    def test_a_constant_channel_hides_no_variable(self):
        self.compile("""layout(binding = 0, r32f) uniform image2D first;
            layout(binding = 1) uniform texture2D second;
            void main() {
                if (imageLoad(first, ivec2(0)).g > 0) data.f[X] = texelFetch(second, ivec2(0), 0).g;
            }""")
        self.write("pair", "2f", 1, 7)
        views = "--view", "0:0=rg32f", "--view", "0:1=rg32f"
        self.assertEqual(self.floats("--image", "0:0=pair", "--image", "0:1=pair", *views), [7] * 8)

    def test_equal_texels_cancel(self):
        self.compile("""layout(binding = 0, r8) uniform image1D row;
            void main() { data.f[X] = 1e9 * (imageLoad(row, X).r - imageLoad(row, X + 8).r); }""")
        self.write("row", "16B", *[3, 7, 77, 101, 129, 200, 251, 254] * 2)
        self.assertEqual(self.floats("--image", "0:0=row"), [0] * 8)

    def test_atomics_count_every_invocation(self):
        self.compile("""layout(binding = 0, r32ui) uniform uimage2D counts;
            void main() { imageAtomicAdd(counts, ivec2(X % 3, 0), 1); }""")
        for engine in ENGINES:
            self.succeed("--image", "0:0=:counts", "--view", "0:0=2x2", f"--engine={engine}", rows=100)
            self.assertEqual(self.read("counts", "4I"), [300, 300, 0, 0])

    def test_tiles_run_each_invocation_once_and_no_other(self):
        """The last shader can see its workgroup, and so has no tiles."""
        width, height = 140, 100
        for size, groups, added in (
            ((1, 32, 1), (131, 3, 2), "1"),
            ((8, 8, 1), (17, 11, 1), "1"),
            ((32, 1, 1), (4, 75, 1), "1"),
            ((3, 5, 2), (43, 19, 1), "1"),
            ((1, 32, 1), (131, 3, 1), "1 + gl_LocalInvocationID.x"),
        ):
            header = (
                "#version 460\nlayout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;".format(
                    *size
                )
            )
            text = f"""layout(binding = 0, r32ui) uniform uimage3D seen;
                #define AT ivec3(gl_GlobalInvocationID)
                void main() {{ imageStore(seen, AT, imageLoad(seen, AT) + {added}); }}"""
            run_test.Shaders.compile(self, text, header)
            image = "--image", "0:0=:seen", "--view", f"0:0={width}x{height}x3"
            self.expect(0, "", "--groups", "{},{},{}".format(*groups), *image, "--engine=native", "--verify")
            across, down, deep = (one * other for one, other in zip(size, groups, strict=True))
            expected = [
                x < across and y < down and z < deep
                for z in range(3)
                for y in range(height)
                for x in range(width)
            ]
            self.assertTrue(self.read("seen", f"{len(expected)}I") == expected, size)

    def test_what_is_missing_or_unfit_is_named(self):
        self.compile(COPY)
        whole = png(2, 8, GREY, [[1, 2]] * 3)
        (self.folder / "a.png").write_bytes(whole)
        (self.folder / "short.png").write_bytes(whole[:45])
        (self.folder / "text.png").write_text("not a picture")
        (self.folder / "huge.png").write_bytes(png(99999, 8, GREY, [[0]], interlaced_height=99999))
        (self.folder / "photo.JPG").write_bytes(b"\xff\xd8\xff\xd9")
        for status, message, *arguments in (
            (1, "'source' at 0:0: no image is bound"),
            (1, "'source' at 0:0: no image is bound", "--sampler", "0:0=linear"),
            (1, "not of integers", "--image", "0:0=in", "--view", "0:0=r32ui"),
            (1, "a storage image cannot have this format", "--image", "0:0=in", "--view", "0:0=r8_srgb"),
            (
                1,
                "in: it has 16 bytes, and its image of r8g8b8a8_unorm takes 24",
                "--image",
                "0:0=in",
                "--view",
                "0:0=2x3",
            ),
            (1, "short.png: bad PNG: it ends early", "--image", "0:0=short.png"),
            (1, "text.png: bad PNG", "--image", "0:0=text.png"),
            (1, "huge.png: bad PNG: it would take 2 GiB", "--image", "0:0=huge.png"),
            (1, "photo.JPG: .* not a .jpg file", "--image", "0:0=photo.JPG"),
            (1, "new.bmp: .* not a .bmp file", "--image", "0:0=a.png:new.bmp"),
            (1, "one below the other", "--image", "0:0=a.png", "--view", "0:0=layers=2"),
            (1, "neither levels", "--image", "0:0=a.png", "--view", "0:0=levels=2"),
            (1, "too large", "--image", "0:0=", "--view", "0:0=20000x2"),
            (2, "--view needs SET:BINDING= and a format", "--image", "0:0=in", "--view", "0:0=rgba9"),
            (2, "--view needs an --image", "--view", "0:0=rgba8"),
            (2, "--sampler needs", "--sampler", "0:0=cubic"),
            (2, "is given for two outputs", "--image", "0:0=in:out"),
        ):
            for engine in ENGINES:
                self.expect(
                    status,
                    message,
                    "--groups",
                    "1,1,1",
                    f"--engine={engine}",
                    "--image",
                    "0:1=in:out",
                    *arguments,
                )

    def test_the_interpreter_reports_what_is_undefined(self):
        self.compile("""layout(binding = 0, r32f) uniform image2D target;
            void main() { float nothing; imageStore(target, AT, vec4(1, nothing, 0, 0)); }""")
        self.succeed("--image", "0:0=in")
        self.expect(
            0,
            r"m.comp:\d+.*undefined value to an image",
            "--groups",
            "1,1,1",
            "--image",
            "0:0=in",
            "--view",
            "0:0=rg32f",
        )

    def test_an_object_cannot_take_images(self):
        self.compile(COPY)
        for target, message in (
            ("x86-64", "an object cannot take an image"),
            ("r600", "support OpTypeImage"),
        ):
            done = tools.run("spry", "compile", "m.spv", f"--target={target}", "-o", "m.o", cwd=self.folder)
            self.assertEqual((done.returncode, message in done.stderr), (1, True), done.stderr)


if __name__ == "__main__":
    tools.main()
