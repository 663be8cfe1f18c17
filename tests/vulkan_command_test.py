"""`spry vulkan`, and the driver's files as they are built and installed. vulkan/ tests the driver itself."""

import json
import shutil
import struct
import unittest

from support import tools

BUILD = tools.SPRY.parent
LIBRARY = BUILD / "libvulkan_spry.so"
FOLDER = tools.output_folder("vulkan_command")
SHADER = """#version 450
layout(local_size_x = 8) in;
layout(constant_id = 3) const uint TRIPS = 1;
layout(binding = 0) buffer Numbers { uint numbers[]; };
void main() {
    uint x = numbers[gl_GlobalInvocationID.x], y = 1;
    for (uint trip = 0; trip < x + TRIPS; trip++)
        y = y * 3 + trip;
    numbers[gl_GlobalInvocationID.x] = y;
}
"""
ROWS = """#version 450
layout(local_size_x = 8) in;
layout(push_constant) uniform Push { uint count; };
layout(binding = 0) buffer Numbers { uint numbers[]; };
void main() {
    uint sum = 0;
    for (uint i = gl_LocalInvocationIndex; i < count; i += 8)
        sum += numbers[(gl_WorkGroupID.x * count + i) / 4];
    numbers[gl_GlobalInvocationID.x] = sum;
}
"""
INPUT = range(16)
TRIPS = 2
RUN = ("--groups", "2,1,1", "--buffer", "0:0=in:out")


def expected():
    for x in INPUT:
        y = 1
        for trip in range(x + TRIPS):
            y = (y * 3 + trip) % 2**32
        yield y


def setUpModule():
    if not LIBRARY.exists():
        raise unittest.SkipTest("needs the Vulkan driver")
    tools.need("vkrun", "glslang")
    (FOLDER / "a.comp").write_text(SHADER)
    tools.build_module(FOLDER / "a.comp", FOLDER / "a.spv")
    (FOLDER / "in").write_bytes(struct.pack("<16I", *INPUT))


def sanitizers():
    """A driver that is built with a sanitizer needs its library to be loaded first."""
    words = tools.check("ldd", LIBRARY).split()
    return " ".join(
        word for word in words if word.startswith("/") and ("/libasan" in word or "/libtsan" in word)
    )


class Command(unittest.TestCase):
    def assert_output_is_right(self):
        self.assertEqual(struct.unpack("<16I", (FOLDER / "out").read_bytes()), tuple(expected()))
        (FOLDER / "out").unlink()

    def run_client(self, options, arguments, spry=tools.SPRY):
        client = (
            "env",
            f"LD_PRELOAD={sanitizers()}",
            "ASAN_OPTIONS=detect_leaks=0",
            str(tools.find("vkrun")),
        )
        done = tools.run(spry, "vulkan", *options, "--", *client, *arguments, cwd=FOLDER)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("device Spry", done.stdout)
        return done

    def run_shader(self, *options, spry=tools.SPRY):
        """The module has no constant 9, which Vulkan allows."""
        arguments = ("a.spv", *RUN, "--spec", f"3={TRIPS}", "--spec", "9=1", "--repeat", "2")
        done = self.run_client(options, arguments, spry)
        self.assert_output_is_right()
        return done

    def statistics(self, *options):
        self.run_shader("--stats", "stats.json", *options)
        [line] = (FOLDER / "stats.json").read_text().splitlines()
        return json.loads(line)

    def test_it_says_nothing_unasked(self):
        self.assertEqual(self.run_shader().stderr, "")

    def test_the_profile_counts_dispatches(self):
        self.assertRegex(
            self.run_shader("--profile").stderr, r"(?m)^ +[\d.]+ +[\d.]+% +3 +[\d.]+ +[\d.]+  \w{16}$"
        )

    def test_statistics_show_a_pass_that_is_disabled(self):
        usual, without = self.statistics(), self.statistics("--disable=promote", "--threads=1")
        self.assertEqual((usual["compilations"], usual["dispatches"], usual["workgroups"]), (1, 3, 6))
        self.assertGreater(usual["stats"]["promote.variables"], 0)
        self.assertEqual(without["stats"]["promote.variables"], 0)
        self.assertEqual(usual["pipeline"], without["pipeline"])

    def test_statistics_are_those_of_the_variant_that_ran(self):
        """The code first takes the count for a multiple of 8."""
        (FOLDER / "rows.comp").write_text(ROWS)
        tools.build_module(FOLDER / "rows.comp", FOLDER / "rows.spv")
        found = []
        for count in (8, 7):
            (FOLDER / "count").write_bytes(struct.pack("<I", count))
            self.run_client(("--stats", "stats.json"), ("rows.spv", *RUN, "--push", "count"))
            found.append(json.loads((FOLDER / "stats.json").read_text()))
        self.assertEqual([each["variants"] for each in found], [0, 1])
        self.assertNotEqual(found[0]["stats"], found[1]["stats"])

    def test_help_may_follow_a_value(self):
        self.assertIn("usage: spry vulkan", tools.check(tools.SPRY, "vulkan", "--threads", "2", "--help"))

    def test_a_dump_runs_as_its_pipeline_did(self):
        stem = FOLDER / "new" / "dump" / self.statistics("--dump", "new/dump")["pipeline"]
        self.assertEqual(stem.with_suffix(".spv").read_bytes(), (FOLDER / "a.spv").read_bytes())
        tools.check(tools.SPRY, "run", f"{stem}.spv", f"@{stem}.args", *RUN, cwd=FOLDER)
        self.assert_output_is_right()

    def test_the_program_keeps_its_arguments_and_its_status(self):
        done = tools.run(tools.SPRY, "vulkan", "--", "sh", "-c", 'echo "$@"; exit 7', "-", "@a", "--help")
        self.assertEqual((done.returncode, done.stdout), (7, "@a --help\n"))

    def test_mistakes_are_named(self):
        for arguments, status, message in (
            ((), 2, "no command"),
            (("--dump", "--", "true"), 2, "a value is missing after '--dump'"),
            (("--threads", "many", "--", "true"), 2, "not 'many'"),
            (("--disable=nothing", "--", "true"), 2, "unknown pass 'nothing'"),
            (("--dump", "in", "--", "true"), 1, "in: cannot write"),
            (("--", "./absent"), 127, "./absent: cannot run"),
        ):
            with self.subTest(arguments):
                done = tools.run(tools.SPRY, "vulkan", *arguments, cwd=FOLDER)
                self.assertEqual(done.returncode, status)
                self.assertIn(message, done.stderr)

    def test_once_installed_only_the_command_finds_the_driver(self):
        prefix = FOLDER / "prefix"
        (prefix / "bin").mkdir(parents=True)
        spry = shutil.copy(tools.SPRY, prefix / "bin")
        self.assertIn("has no Vulkan driver", tools.run(spry, "vulkan", "--", "true").stderr)
        tools.check("cmake", "--install", BUILD / "src" / "vulkan", "--prefix", prefix)
        self.run_shader(spry=spry)
        self.assertEqual([path.parent.name for path in prefix.rglob("*.json")], ["spry"])
        self.run_shader(spry=prefix.rename(FOLDER / "with space") / "bin" / "spry")
        moved = (FOLDER / "with space").rename(FOLDER / "with:colon")
        self.assertIn("a path with a colon", tools.run(moved / "bin" / "spry", "vulkan", "--", "true").stderr)

    def test_the_library_exports_only_what_the_loader_calls(self):
        exported = tools.check("nm", "--format=just-symbols", "--dynamic", "--defined-only", LIBRARY).split()
        names = ("GetInstanceProcAddr", "GetPhysicalDeviceProcAddr", "NegotiateLoaderICDInterfaceVersion")
        self.assertCountEqual(exported, [f"vk_icd{name}" for name in names])


if __name__ == "__main__":
    tools.main()
