"""The includes keep to the order of the folders in docs/architecture.md."""

import re
import unittest
from pathlib import PurePosixPath

from support import tools

PUBLIC = "include/spry/"
PAGE = (tools.ROOT / "docs" / "architecture.md").read_text()
FOLDERS = re.findall(r"(?m)^\| `((?:src|include|compat)[\w/]*/)` \|", PAGE)

OPTIMIZER = ("src/opt/", "src/edit/", "src/legalize/", "src/specialize/", "src/flags/")
TARGETS = tuple(
    f"src/target/{path.name}/" for path in (tools.ROOT / "src" / "target").iterdir() if path.is_dir()
)


def sources():
    for top in ("include", "src", "compat"):
        for path in sorted((tools.ROOT / top).rglob("*")):
            if path.suffix in (".c", ".h", ".inc", ".cpp", ".hpp"):
                yield path.relative_to(tools.ROOT).as_posix()


def includes():
    """Each source and a file of the project that it includes, as the compiler would find it."""
    for source in sources():
        for name in re.findall(r'(?m)^\s*#\s*include\s*["<](.*?)[">]', (tools.ROOT / source).read_text()):
            for folder in (PurePosixPath(source).parent, "src", "include"):
                if (found := tools.ROOT / folder / name).is_file():
                    yield source, found.resolve().relative_to(tools.ROOT.resolve()).as_posix()
                    break


def folder_of(path):
    return max((folder for folder in FOLDERS if path.startswith(folder)), key=len, default=None)


INCLUDES = list(includes())


class Layers(unittest.TestCase):
    def forbid(self, is_wrong):
        self.assertGreater(len(INCLUDES), 500)
        self.assertEqual([pair for pair in INCLUDES if is_wrong(*pair)], [])

    def test_the_page_lists_exactly_the_folders(self):
        tops = {f"src/{path.name}/" for path in (tools.ROOT / "src").iterdir() if path.is_dir()}
        self.assertEqual(tops - set(FOLDERS), set())
        self.assertEqual([folder for folder in FOLDERS if not (tools.ROOT / folder).is_dir()], [])

    def test_a_folder_includes_only_those_above_it(self):
        self.forbid(
            lambda source, header: FOLDERS.index(folder_of(header)) > FOLDERS.index(folder_of(source))
        )

    def test_the_engines_take_a_finished_module(self):
        engines = ("src/interp/", "src/mir/", "src/codegen/", "src/target/")
        self.forbid(lambda source, header: source.startswith(engines) and header.startswith(OPTIMIZER))

    def test_a_target_is_reached_only_through_the_tables(self):
        def is_wrong(source, header):
            is_table = PurePosixPath(source).parent.as_posix() == "src/target"
            return (
                any(header.startswith(own) and not source.startswith(own) for own in TARGETS) and not is_table
            )

        self.forbid(is_wrong)

    def test_clients_use_only_the_public_api(self):
        for client, allowed in (
            ("src/cli/", (PUBLIC, "src/base/")),
            ("src/vulkan/", (PUBLIC, "src/base/")),
            ("compat/", (PUBLIC,)),
        ):
            used = {header for source, header in INCLUDES if source.startswith(client)}
            self.assertEqual({header for header in used if not header.startswith((client, *allowed))}, set())


if __name__ == "__main__":
    tools.main()
