"""The commands lose no file, however they are called or stopped, and read files as people save them."""

import functools
import os
import pty
import signal
import subprocess
import time

from cli_test import EXAMPLE, MAGIC, SMALL, CommandTest
from names_test import HOSTILE, SHOWN, shader
from support import modules, tools

SPRY_OPT = tools.SPRY.with_name("spry-opt")
SAVED_FORMS = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
}


class FilesTest(CommandTest):
    def refused(self, command, cause, status=1):
        """The command must say why in one line, and change no file."""
        before = self.tree()
        done = tools.run(*command.replace("spry-opt", str(SPRY_OPT)).split(), cwd=self.folder)
        self.assertEqual((done.returncode, done.stdout), (status, ""), command)
        [line] = done.stderr.splitlines()
        self.assertIn(cause, line)
        self.assertEqual(self.tree(), before)


class NothingIsLost(FilesTest):
    def test_an_input_is_not_replaced_by_another_kind(self):
        self.write("t.spvasm")
        self.write_binary("b.spv")
        (self.folder / "link").symlink_to("t.spvasm")
        for command in (
            "spry opt t.spvasm -o t.spvasm",
            "spry opt t.spvasm -o ./link",
            "spry opt --dot t.spvasm -o t.spvasm",
            "spry opt -S b.spv -o b.spv",
            "spry-opt t.spvasm -o link",
        ):
            self.refused(command, "would replace the input")
        with (self.folder / "t.spvasm").open() as source:
            self.assertIn("would replace", self.errors("-", "-o", "t.spvasm", input=None, stdin=source)[0])
        self.opt("-S", "t.spvasm", "-o", "link")
        self.assertIn(b"; Version: 1.6", self.read("t.spvasm"))

    def test_compile_and_run_keep_their_outputs_apart_and_their_module(self):
        self.write("m", shader(["a", "b"]))
        self.write("x", "xxxx")
        self.write("y", "yyyy")
        (self.folder / "here").symlink_to(".")
        (self.folder / "broken").symlink_to("further")
        (self.folder / "further").symlink_to(self.folder / "s.o")
        run = "spry run m --groups 1,1,1 --buffer"
        for command, cause in (
            ("spry compile m -o s.o --header s.o", "two outputs"),
            ("spry compile m -o s.o --header here/s.o", "two outputs"),
            ("spry compile m -o ./broken --header s.o", "two outputs"),
            ("spry compile m -o x --header ./x", "two outputs"),
            ("spry compile m -S --header -", "two outputs"),
            ("spry compile m -o m", "replace the module"),
            ("spry compile m -o s.o --header here/m", "replace the module"),
            (f"{run} 0:0=x:out --buffer 0:1=y:./out", "two outputs"),
            (f"{run} 0:0=x:m --buffer 0:1=y", "replace the module"),
        ):
            self.refused(command, cause, status=2)
        self.spry("compile", "m", "-o", "/dev/null", "--header", "/dev/null")
        self.assertEqual(self.spry(*f"{run} 0:0=x:- --buffer 0:1=x:-".split()[1:]).stdout, b"\7\0\0\0")

    def test_a_broken_link_is_written_through_but_not_twice(self):
        self.write_binary("in/a.spv")
        self.write_binary("in/b.spv")
        (self.folder / "out").mkdir()
        (self.folder / "out/b.spv").symlink_to("a.spv")
        self.assertEqual(
            [("also the output of" in line) for line in self.errors("in", "-o", "out")], [True] * 2
        )
        self.opt("in/b.spv", "-o", "out")
        self.assertEqual(self.read("out/a.spv")[:4], MAGIC)
        (self.folder / "circle").symlink_to("circle")
        self.refused("spry opt in/a.spv -o circle", "symbolic links")

    def test_a_replaced_file_keeps_its_owner_and_group(self):
        path = self.write_binary("a.spv", EXAMPLE.read_text())
        owners = (1234, 5678) if os.getuid() == 0 else (os.getuid(), max([os.getgid(), *os.getgroups()]))
        os.chown(path, *owners)
        size = path.stat().st_size
        self.opt("a.spv", "-o", "a.spv")
        self.assertLess(path.stat().st_size, size)
        self.assertEqual((path.stat().st_uid, path.stat().st_gid), owners)

    def test_a_file_of_arguments_is_not_replaced(self):
        self.write("m")
        self.write("flags", "-O")
        for command in ("spry opt @flags m -o flags", "spry-opt -Oconfig=flags m -o ./flags"):
            self.refused(command, "holds this command's arguments")

    def test_a_folder_is_optimized_in_place_again_and_again(self):
        self.write("in/a.spvasm")
        self.write_binary("in/B.SPV", EXAMPLE.read_text())
        for source in (SMALL, SMALL, EXAMPLE.read_text()):
            self.write("in/a.spvasm", source)
            self.opt("in", "-o", "in")
            self.assertCountEqual(self.tree("in"), ["a.spvasm", "a.spv", "B.SPV"])
            self.assertEqual(self.read("in/a.spv"), self.opt("in/a.spvasm", "-o", "-").stdout)
        self.assertLess(len(self.read("in/B.SPV")), len(self.opt("-O0", EXAMPLE, "-o", "-").stdout))

    def test_a_module_beside_text_of_its_name_is_not_taken_for_a_result(self):
        self.write("in/a.spvasm")
        path = self.write_binary("in/a.spv", EXAMPLE.read_text())
        path.write_bytes(path.read_bytes()[:8] + b"\x0b\0\x08\0" + path.read_bytes()[12:])  # from glslang
        for options in ("", "-S"):
            self.refused(f"spry opt {options} in -o in", "not an earlier result")

    def test_links_to_one_file_are_one_job_and_hard_links_are_two(self):
        self.write_binary("in/a.spv", EXAMPLE.read_text())
        (self.folder / "in/soft.spv").symlink_to("a.spv")
        (self.folder / "in/hard.spv").hardlink_to(self.folder / "in/a.spv")
        expected = self.opt("in/a.spv", "-o", "-").stdout
        self.opt("in", "-o", "in")
        self.assertEqual(set(self.tree().values()), {expected})

    def test_outputs_that_are_one_file_or_another_input_fail(self):
        for name in ("in/a.spv", "in/b.spv", "out/a.spv", "top/top/c.spv", "top/c.spv"):
            self.write_binary(name)
        (self.folder / "out/b.spv").symlink_to("a.spv")
        self.assertEqual(
            [("also the output of" in line) for line in self.errors("in", "-o", "out")], [True] * 2
        )
        self.assertEqual(
            self.errors("top", "-o", "."),
            ["spry: top/top/c.spv: cannot write ./top/c.spv: it is also the input top/c.spv"],
        )

    def test_an_interruption_leaves_whole_files_and_no_others(self):
        strings = "".join(f'OpSourceExtension "{"x" * 200_000}"\n' for _ in range(5))
        module = self.write_binary("module", SMALL.replace("%void =", strings + "%void =")).read_bytes()
        for name in ("in", "out"):
            (self.folder / name).mkdir()
        for number in range(100):
            (self.folder / f"in/{number}.spv").symlink_to("../module")
        for cause in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            for number in range(100):
                self.write(f"out/{number}.spv", "old")
            process = subprocess.Popen(
                [tools.SPRY, "opt", "-O0", "-j4", "in", "-o", "out"],
                cwd=self.folder,
                stderr=subprocess.DEVNULL,
                preexec_fn=functools.partial(signal.signal, cause, signal.SIG_DFL),
            )
            while process.poll() is None and len(os.listdir(self.folder / "out")) == 100:
                time.sleep(0.0001)
            process.send_signal(cause)
            self.assertIn(process.wait(tools.TIMEOUT), (-cause, 0))  # on a busy machine it may be done
            files = self.tree("out")
            self.assertEqual(len(files), 100)
            self.assertLessEqual({len(data) for data in files.values()}, {len("old"), len(module)})


class Inputs(FilesTest):
    def test_a_file_over_the_limit_is_not_read(self):
        with (self.folder / "huge").open("wb") as file:
            file.truncate(1 << 30)
        process = subprocess.Popen([tools.SPRY, "opt", "-S", self.folder / "huge"], stderr=subprocess.PIPE)
        assert process.stderr
        with process.stderr as messages:
            self.assertIn(b"must be under 1 GiB", messages.read())
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(process.returncode, 1)
        self.assertLess(usage.ru_maxrss, 200_000)  # kB

    def test_a_stray_byte_in_text_is_named(self):
        self.write("m", SMALL.replace("%void =", "\0%void ="))
        self.refused("spry opt -S m", "line 5: the text has the control character 0x00")

    def test_an_unknown_spec_constant(self):
        self.write("m")
        for command in ("run m --groups 1,1,1", "run m --groups 1,1,1 --engine=interp", "compile m -o m.o"):
            self.refused(f"spry {command} --spec 9=1", "no spec constant has the id 9")

    def test_files_of_arguments(self):
        self.write("é \\it's.spvasm", EXAMPLE.read_text())
        self.write("more", "--strip-debug")
        text = "# it's a comment\n  -Os # and so is this\n\n@more \"é \\it's\".spvasm\t-o '-'\n"
        for form, encode in SAVED_FORMS.items():
            (self.folder / "flags").write_bytes(encode(text))
            for command in (
                [str(tools.SPRY), "opt", "@flags"],
                [str(SPRY_OPT), "@flags"],
                [str(SPRY_OPT), "-Oconfig=flags"],
            ):
                with self.subTest(form, command=command):
                    expected = subprocess.check_output(
                        [*command[:-1], "-Os", "--strip-debug", EXAMPLE, "-o", "-"]
                    )
                    self.assertEqual(subprocess.check_output(command, cwd=self.folder), expected)

    def test_a_name_may_start_with_an_at_sign(self):
        self.write("@in")
        self.opt("-o", "@out", "--", "@in")
        self.assertEqual(self.read("@out")[:4], MAGIC)
        self.spry("validate", "--", "@out")
        self.refused("spry validate -- -j", "-j: cannot read")

    def test_bad_files_of_arguments(self):
        self.write("circle", "@circle @circle")
        self.write("open", '-O\n"a b\nc"')
        self.write_binary("binary")
        for name, cause in (
            ("circle", "nest only"),
            ("open", "open: line 2: a quote is not closed"),
            ("binary", "must be text"),
            ("absent", "cannot read absent"),
        ):
            self.refused(f"spry opt @{name}", cause, status=2)
            self.refused(f"spry-opt @{name}", cause)

    def test_assembly_and_machine_ir_read_alike_however_they_are_saved(self):
        for command, source in ((["opt", "-S"], EXAMPLE), (["mir"], modules.EXAMPLES / "coalesce.mir")):
            for form, encode in SAVED_FORMS.items():
                with self.subTest(form, source=source.name):
                    done = self.spry(*command, "-", input=encode(source.read_text()))
                    self.assertEqual(done.stdout, self.spry(*command, source).stdout)


class Text(FilesTest):
    def test_paths_and_arguments_stay_text(self):
        for command in ("opt -S", "run --groups 1,1,1", "compile -S", "check -", "dis", "mir", ""):
            for argument in (HOSTILE, f"--{HOSTILE}", f"@{HOSTILE}"):
                with self.subTest(command, argument=argument):
                    said = tools.run("spry", *command.split(), argument).stderr
                    self.assertNotRegex(said.removesuffix("\n"), "[\x1b\x9b\u202e\n]")
        self.assertIn(SHOWN, tools.run(SPRY_OPT, HOSTILE, "-o", "-").stderr)

    def test_assembly_on_a_terminal_has_no_escapes_and_in_a_file_is_whole(self):
        self.write("m", shader(["a\x1b[2Jb"]))
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.opt("-S", "m", stdout=terminal)
        shown = b""
        while b"OpFunctionEnd" not in shown:
            shown += os.read(screen, 4096)
        self.assertIn(b'"a?[2Jb"', shown)
        self.assertIn(b'"a\x1b[2Jb"', self.opt("-S", "m").stdout)


if __name__ == "__main__":
    tools.main()
