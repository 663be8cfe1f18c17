"""Writes what the tests take from Khronos's registry, so that they need not trust the driver's own tables.

usage: write_registry.py VK.XML VULKAN_CORE.H FOLDER
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

CORE_STRUCT = re.compile(r"VkPhysicalDeviceVulkan1[1-3](Features|Properties)")
CORE_VERSIONS = ("1.0", "1.1", "1.2", "1.3")


def children(element: Element, path: str) -> list[Element]:
    return [child for child in element.findall(path) if "vulkan" in child.get("api", "vulkan").split(",")]


def name_of(element: Element) -> str:
    return element.get("name") or element.findtext("name") or ""


def structure_type(struct: Element) -> str | None:
    first = struct.find("member")
    return None if first is None else first.get("values")


class Registry:
    def __init__(self, path: Path, header: str) -> None:
        self.root = ElementTree.parse(path).getroot()
        self.words = set(
            re.findall(r"\w+", re.sub(r"(?s)#ifdef VK_ENABLE_BETA_EXTENSIONS.*?#endif", "", header))
        )
        self.types = {name_of(each): each for each in children(self.root, "types/type")}
        self.structs = {
            name: each for name, each in self.types.items() if {name, structure_type(each)} <= self.words
        }
        self.extensions = [each for each in self.root.iter("extension") if name_of(each) in self.words]
        self.origins: dict[str, list[str]] = defaultdict(list)
        for extension in self.extensions:
            for required in extension.findall("require/type"):
                name = name_of(required)
                self.origins[self.types.get(name, required).get("alias", name)].append(name_of(extension))

    def members_at(self, name: str, path: str = "") -> Iterator[str]:
        """Those of the structs that Vulkan 1.0 nests are given with their paths."""
        for member in children(self.types[name], "member"):
            inner = member.findtext("type", "")
            if (
                inner.startswith("VkPhysicalDevice")
                and self.types[inner].get("category") == "struct"
                and "*" not in "".join(member.itertext())
            ):
                yield from self.members_at(inner, f"{path}{name_of(member)}.")
            elif name_of(member) not in ("sType", "pNext"):
                yield path + name_of(member)

    def members(self) -> Iterator[str]:
        for base in ("VkPhysicalDeviceFeatures2", "VkPhysicalDeviceProperties2"):
            names = [name for name, each in self.structs.items() if base in each.get("structextends", "")]
            for name in [base, *sorted(names, key=lambda name: not CORE_STRUCT.fullmatch(name))]:
                is_core = name == base or CORE_STRUCT.fullmatch(name)
                origins = "NULL" if is_core else f'"{" ".join(self.origins[name])}"'
                for path in self.members_at(name):
                    member, is_feature = path.split(".")[-1], int("Features" in base)
                    yield f'MEMBER({name[2:]}, {path}, "{member}", {is_feature}, {origins})'

    def commands(self) -> Iterator[str]:
        """Those of a device that an extension always brings."""
        first_types = {
            each.findtext("proto/name"): each.findtext("param/type")
            for each in self.root.find("commands") or ()
        }
        aliases = {name_of(each): each.get("alias") for each in self.root.findall("commands/command[@alias]")}
        core = [each for each in children(self.root, "feature") if each.get("number") in CORE_VERSIONS]
        for source in core + self.extensions:
            for required in children(source, "require"):
                for name in map(name_of, [] if required.get("depends") else required.findall("command")):
                    if first_types[aliases.get(name, name)] in ("VkDevice", "VkQueue", "VkCommandBuffer"):
                        origin = "NULL" if source in core else f'"{name_of(source)}"'
                        yield f'{{"{name}", {origin}}},'

    def formats(self) -> Iterator[str]:
        core = {name_of(each) for each in self.root.findall("enums[@name='VkFormat']/enum")}
        for version in children(self.root, "feature"):
            if version.get("number") in CORE_VERSIONS:
                core.update(map(name_of, version.findall("require/enum")))
        for each in self.root.findall("formats/format"):
            if (name := name_of(each)) in self.words:
                planes = "".join(
                    "{{{compatible}, {widthDivisor}, {heightDivisor}}}, ".format(**plane.attrib)
                    for plane in each.findall("plane")
                )
                block = each.get("blockExtent", "1").split(",")[0]
                yield (
                    f'{{{name}, "{name[10:]}", {int(name in core)}, {each.get("blockSize")}, {block}, '
                    f"{{{''.join(channels_of(each))}}}, {{{planes or '{0}'}}}}},"
                )


def channels_of(texel: Element) -> Iterator[str]:
    """A packed format lists them from the top bits down; padding such as the X6 of R10X6 is below."""
    components = texel.findall("component")
    widths = [int(each.attrib["bits"].replace("compressed", "0")) for each in components]
    for index, component in enumerate(components):
        if re.search(r"\dX\d", name_of(texel)):
            first = 16 * index + 16 - widths[index]
        else:
            first = sum(widths[index + 1 :] if texel.get("packed") else widths[:index])
        numeric = component.attrib["numericFormat"]
        if numeric not in ("UNORM", "SNORM", "UINT", "SINT", "SFLOAT", "UFLOAT", "SRGB"):
            numeric = "OTHER_NUMERIC"
        yield f"{{'{name_of(component)}', {first}, {widths[index]}, {numeric}}}, "


def main() -> None:
    registry_path, header, folder = map(Path, sys.argv[1:])
    registry = Registry(registry_path, header.read_text())
    types = (f"#define TYPE_OF_{name[2:]} {structure_type(each)}" for name, each in registry.structs.items())
    for name, lines in (
        ("structure_types.h", types),
        ("members.inc", registry.members()),
        ("commands.inc", registry.commands()),
        ("formats.inc", registry.formats()),
    ):
        (folder / name).write_text("\n".join([*lines, ""]))


if __name__ == "__main__":
    main()
