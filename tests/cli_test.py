"""The `spry opt` command: its files, folders, threads, messages and reports."""

import json
import os
import pty
import re
import resource
import shutil
import stat
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import modules, tools

EXAMPLE = modules.EXAMPLES / "grade.frag.spvasm"
MAGIC = struct.pack("=I", 0x07230203)
BAD = "this is no module\n"
SMALL = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%main = OpFunction %void None %signature
%entry = OpLabel
OpReturn
OpFunctionEnd
"""


class CommandTest(unittest.TestCase):
    """Runs each test in an empty folder."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def spry(self, *arguments, status=0, **settings):
        settings = {"input": b"", "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **settings}
        done = subprocess.run([tools.SPRY, *arguments], cwd=self.folder, timeout=tools.TIMEOUT, **settings)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def opt(self, *arguments, **settings):
        return self.spry("opt", *arguments, **settings)

    def errors(self, *arguments, status=1, **settings):
        return self.opt(*arguments, status=status, **settings).stderr.decode().splitlines()

    def write(self, name, text=SMALL):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def write_binary(self, name, text=SMALL):
        path = self.write(name)
        path.write_bytes(self.opt("-O0", "-", "-o", "-", input=text.encode()).stdout)
        return path

    def read(self, name):
        return (self.folder / name).read_bytes()

    def tree(self, name="."):
        root = self.folder / name
        return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


class Arguments(CommandTest):
    def test_version(self):
        for arguments in (["--version"], ["opt", "--version"]):
            self.assertRegex(self.spry(*arguments).stdout, rb"^spry \d+\.\d+\.\d+\n$")

    def test_help_names_subcommands(self):
        self.assertIn(b"\n  opt ", self.spry("--help").stdout)
        self.assertIn(b"usage:", self.spry(status=2).stderr)
        self.assertIn(b"'optimise'", self.spry("optimise", status=2).stderr)

    def test_help_has_examples_and_usable_pass_names(self):
        text = self.opt("--help").stdout.decode()
        self.assertIn("Examples:", text)
        passes = [line.split()[0] for line in text.partition("Passes:\n")[2].splitlines()]
        self.assertIn("if-convert", passes)
        for name in passes:
            self.opt(EXAMPLE, f"--disable={name}", "-o", "/dev/null")
            self.opt(EXAMPLE, "--passes", name, "--verify", "-o", "/dev/null")

    def test_bad_arguments_get_one_line_and_write_nothing(self):
        self.write("a.spvasm")
        for arguments, cause in [
            ("-o out", "no input"),
            ("a.spvasm", "no output"),
            ("-S .", "no output"),
            ("a.spvasm -o", "-o needs"),
            ("a.spvasm -o out -o other", "twice"),
            ("a.spvasm a.spvasm -o -", "single file"),
            ("a.spvasm -o out -O3", "'-O3'"),
            ("a.spvasm -o out --stats=xml", "'--stats=xml'"),
            ("a.spvasm -o out --passesx", "'--passesx'"),
            ("a.spvasm -o out --passes", "needs a value"),
            *((f"a.spvasm -o out -j {count}", "-j needs") for count in ("", "0", "-1", "2x")),
            *(
                (f"a.spvasm -o out --{option}=nonsense", f"--{option}=nonsense")
                for option in ("passes", "disable", "print-before", "print-after", "target-env")
            ),
        ]:
            with self.subTest(arguments):
                [line] = self.errors(*arguments.split(), status=2)
                self.assertIn(cause, line)
                self.assertEqual(list(self.tree()), ["a.spvasm"])

    def test_two_dashes_end_the_options(self):
        self.write("-S")
        self.opt("-oout", "--", "-S")
        self.assertEqual(self.read("out")[:4], MAGIC)

    def test_the_default_level_is_speed_and_the_last_one_wins(self):
        def output(*levels):
            return self.opt(*levels, EXAMPLE, "-o", "-").stdout

        self.assertEqual(output(), output("-O0", "-O"))
        self.assertLess(len(output()), len(output("-O0")))
        self.assertLess(len(output("-Os")), len(output("-O0")))

    def test_version_of_assembly_text(self):
        def version(text, *options):
            return struct.unpack_from(
                "=I", self.opt("-", "-o", "-", *options, input=text.encode()).stdout, 4
            )[0]

        self.assertEqual(version(SMALL), 0x10600)
        self.assertEqual(version("; Version: 1.2\n" + SMALL), 0x10200)
        self.assertEqual(version("; Version: 1.2\n" + SMALL, "--target-env=vulkan1.1"), 0x10300)


class SingleFile(CommandTest):
    def test_streams_and_files_give_the_same_bytes_in_silence(self):
        done = self.opt(EXAMPLE, "-o", "out.spv")
        self.assertEqual(done.stdout + done.stderr, b"")
        self.assertEqual(self.read("out.spv")[:4], MAGIC)
        for output in ("-", "/dev/stdout"):
            self.assertEqual(
                self.opt("-", "-o", output, input=EXAMPLE.read_bytes()).stdout, self.read("out.spv")
            )

    def test_long_input(self):
        padded = "; a comment\n" * 100_000 + SMALL
        self.assertIn(b"OpFunctionEnd", self.opt("-S", "-", input=padded.encode()).stdout)

    def test_text_goes_to_standard_output(self):
        self.assertIn(b"OpEntryPoint Fragment", self.opt("-S", EXAMPLE).stdout)
        self.assertIn(b"digraph", self.opt("--dot", EXAMPLE).stdout)

    def test_in_place_keeps_permissions_and_links(self):
        self.write_binary("real", EXAMPLE.read_text()).chmod(0o640)
        (self.folder / "link").symlink_to("real")
        expected = self.opt("real", "-o", "-").stdout
        self.opt("link", "-o", "link")
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertEqual(self.read("real"), expected)
        self.assertEqual(stat.S_IMODE((self.folder / "real").stat().st_mode), 0o640)
        self.assertCountEqual(self.tree(), ["link", "real"])

    def test_an_old_output_of_the_same_size_ends_up_right_and_fresh(self):
        expected = self.opt(EXAMPLE, "-o", "-").stdout
        output = self.folder / "out"
        for old in (expected, expected[:-1] + b"?"):
            output.write_bytes(old)
            os.utime(output, (0, 0))
            self.opt(EXAMPLE, "-o", output)
            self.assertEqual(output.read_bytes(), expected)
            self.assertGreater(output.stat().st_mtime, 0)

    def test_a_pipe_is_written_to_and_not_replaced(self):
        os.mkfifo(self.folder / "pipe")
        reader = os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.opt(self.write("a.spvasm"), "-o", "pipe")
        self.assertEqual(os.read(reader, 4), MAGIC)
        self.assertTrue((self.folder / "pipe").is_fifo())

    def test_bad_input_gets_one_line_and_leaves_the_output(self):
        whole = self.opt(EXAMPLE, "-o", "-").stdout
        self.write("old", "precious")
        for contents in (BAD.encode(), b"", whole[:22], whole[:-4]):
            (self.folder / "bad").write_bytes(contents)
            for output in ("new", "old", "bad"):
                with self.subTest(contents=contents[:8], output=output):
                    [line] = self.errors("bad", "-o", output)
                    self.assertRegex(line, r"^spry: bad: [^:]+: .+")
                    self.assertEqual(self.tree(), {"old": b"precious", "bad": contents})

    def test_errors_name_the_file(self):
        self.assertRegex(self.errors("-", "-S", input=BAD.encode())[0], "^spry: <stdin>: ")
        self.assertEqual(self.errors("a\nb", "-S"), ["spry: a?b: cannot read: No such file or directory"])
        self.assertEqual(
            self.errors(self.write("a").name, "-o", "absent/b"),
            ["spry: a: cannot write absent/b: No such file or directory"],
        )

    def test_a_write_that_fails_halfway_leaves_nothing(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.write("old", "precious")
        for output in ("new", "old"):
            [line] = self.errors(EXAMPLE, "-o", output, preexec_fn=limit_file_size)
            self.assertIn(f"cannot write {output}: File too large", line)
            self.assertEqual(self.tree(), {"old": b"precious"})


class Folders(CommandTest):
    def test_the_output_has_the_same_shape(self):
        for name in ("in/a.frag.spvasm", "in/deep/er/b.spv", "in/notes.txt", "lone"):
            self.write(name)
        for options, extension in (([], ".spv"), (["-S"], ".spvasm"), (["--dot"], ".dot")):
            self.opt(*options, "in/", "lone", "-o", f"new/{extension}")
            expected = [name + extension for name in ("a.frag", "deep/er/b", "lone")]
            self.assertCountEqual(self.tree(f"new/{extension}"), expected)

    def test_one_file_into_a_folder(self):
        self.write("in/a.spvasm")
        self.opt("in/a.spvasm", "-o", "out/")
        self.opt("in/a.spvasm", "-S", "-o", "out")
        self.assertCountEqual(self.tree("out"), ["a.spv", "a.spvasm"])

    def test_in_place(self):
        self.write_binary("in/deep/a.spv")
        self.opt("in", "-o", "in")
        self.assertEqual({name: data[:4] for name, data in self.tree().items()}, {"in/deep/a.spv": MAGIC})

    def test_an_output_folder_inside_the_input_is_not_searched(self):
        self.write("a.spvasm")
        self.opt(".", "-o", "out")
        self.opt(".", "-o", "out")
        self.assertCountEqual(self.tree(), ["a.spvasm", "out/a.spv"])

    def test_links_are_followed_but_not_in_circles(self):
        self.write("in/a.spvasm")
        self.write("elsewhere/b.spvasm")
        for link, target in (("in/self", "."), ("in/far", "../elsewhere"), ("elsewhere/back", "../in")):
            (self.folder / link).symlink_to(target)
        self.opt("in", "-o", "out")
        self.assertCountEqual(self.tree("out"), ["a.spv", "far/b.spv"])

    def test_colliding_names_fail_and_the_rest_goes_on(self):
        for name in ("in/a.spv", "in/a.spvasm", "in/b.spvasm"):
            self.write(name)
        self.assertEqual(
            self.errors("in", "-o", "out"),
            [
                "spry: in/a.spv: cannot write out/a.spv: it is also the output of in/a.spvasm",
                "spry: in/a.spvasm: cannot write out/a.spv: it is also the output of in/a.spv",
            ],
        )
        self.assertEqual(list(self.tree("out")), ["b.spv"])

    def test_unusable_paths(self):
        self.write("empty/notes.txt")
        self.write("in/a.spvasm")
        self.assertIn("spry: empty: cannot search: no .spv", self.errors("empty", "-o", "out")[0])
        self.assertIn("Not a directory", self.errors("in", "-o", "empty/notes.txt")[0])
        self.assertIn("has no name", self.errors("-", "in", "-o", "out")[0])
        self.assertEqual(list(self.tree("out")), ["a.spv"])

    def test_any_number_of_threads_gives_the_same_bytes_and_messages(self):
        for number in range(8):
            shutil.copytree(modules.EXAMPLES, self.folder / f"in/{number}")
            self.write(f"in/{number}/bad.spvasm", BAD)
        outcomes = []
        for count in ("1", "2", "7", "1000"):
            done = self.opt("in", "-j", count, "-o", count, "--remarks", "--stats=json", status=1)
            outcomes.append((done.stderr, done.stdout, self.tree(count)))
            self.assertTrue(outcomes[-1] == outcomes[0], f"-j {count} differs")
        messages, _, files = outcomes[0]
        self.assertEqual(re.findall(rb"spry: in/(\d)/bad.spvasm: ", messages), [b"%d" % n for n in range(8)])
        self.assertEqual(len(files), 8 * len(modules.find_modules(modules.EXAMPLES)))


class Terminal(CommandTest):
    def on_terminal(self, stream, *arguments, status=0):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        done = self.opt(*arguments, status=status, **{stream: terminal})
        os.write(terminal, b"$")
        shown = b""
        while not shown.endswith(b"$"):
            shown += os.read(screen, 4096)
        return done, shown[:-1]

    def test_progress_shows_only_on_a_terminal_and_is_erased(self):
        self.write("in/a.spvasm")
        self.write("in/b.spvasm", BAD)
        _, shown = self.on_terminal("stderr", "-j1", "in", "-o", "out", status=1)
        self.assertRegex(shown, rb"^\r\[=+ +\] 1/2\r\x1b\[Kspry: in/b.spvasm: .*\n.*2/2\r\x1b\[K$")
        self.assertNotIn(b"\r", self.opt("in", "-o", "out", status=1).stderr)

    def test_binary_is_not_written_to_a_terminal(self):
        done, shown = self.on_terminal("stdout", EXAMPLE, "-o", "-", status=2)
        self.assertIn(b"terminal", done.stderr)
        self.assertEqual(shown, b"")


class Reports(CommandTest):
    def statistics(self, *arguments, status=0):
        return json.loads(self.opt(*arguments, "--stats=json", "-o", "/dev/null", status=status).stdout)

    def test_statistics_are_summed_over_the_files_that_succeed(self):
        self.opt(self.write("small"), "-o", "small.spv")
        small, large = self.statistics("small.spv"), self.statistics(EXAMPLE)
        self.assertEqual(small["input.bytes"], len(self.read("small.spv")))
        self.assertEqual((small["input.instructions"], small["input.branches"]), (4, 0))
        self.assertEqual(large["output.bytes"], len(self.opt(EXAMPLE, "-o", "-").stdout))
        both = self.statistics("-j2", "small.spv", self.write("bad", BAD), EXAMPLE, status=1)
        self.assertEqual(both, {name: small[name] + large[name] for name in small} | {"failures": 1})

    def test_the_table_agrees_with_the_json(self):
        figures = self.statistics(EXAMPLE)
        table = self.opt(EXAMPLE, "--stats", "-o", "/dev/null").stdout.decode()
        for name in ("bytes", "instructions", "branches"):
            self.assertRegex(table, rf"\n  {name} +{figures[f'input.{name}']} +{figures[f'output.{name}']} ")
        counters = {name: value for name, value in figures.items() if not re.match("input|output|mod", name)}
        shown = {name: int(value) for name, value in re.findall(r"(?m)^  (\S+\.\S+) +(\d+)$", table)}
        self.assertEqual(shown, {name: value for name, value in counters.items() if value})

    def test_reports_make_way_for_a_module_on_standard_output(self):
        done = self.opt(EXAMPLE, "--stats=json", "-o", "-")
        self.assertEqual(json.loads(done.stderr)["output.bytes"], len(done.stdout))

    def test_times(self):
        self.assertRegex(
            self.opt(EXAMPLE, "--time-passes", "-o", "out").stdout, rb"\n  total +[\d.]+ +100.0%\n"
        )
        self.assertTrue(any(name.startswith("time.") for name in self.statistics(EXAMPLE, "--time-passes")))
        self.assertFalse(any(name.startswith("time.") for name in self.statistics(EXAMPLE)))

    def test_remarks_name_their_file_and_change_nothing(self):
        done = self.opt(EXAMPLE, "--remarks", "-o", "-")
        self.assertTrue(done.stderr)
        for line in done.stderr.decode().splitlines():
            self.assertTrue(line.startswith(f"spry: {EXAMPLE}: remark: "), line)
        self.assertEqual(done.stdout, self.opt(EXAMPLE, "-o", "-").stdout)

    def test_printed_modules_are_headed_by_their_file(self):
        self.write("a")
        for option in ("--print-before=if-convert", "--print-after=if-convert"):
            printed = self.opt(option, EXAMPLE, "a", "-o", "/dev/null").stderr.decode()
            self.assertTrue(printed.startswith(f"; {EXAMPLE}\n"), printed[:200])
            self.assertIn("OpFunctionEnd\n", printed)


if __name__ == "__main__":
    tools.main()
