"""The manual's code compiles, and what it links to or names is there."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import manual
from manual import ROOT, Block

# What wherry_add_kernels would write.
KERNELS_H = """#include <stddef.h>
extern const unsigned char kernels[];
extern const size_t kernels_size;
"""
STRICT = ["-Wall", "-Werror", "-Wno-unused", "-Wno-uninitialized"]


def source_of(block: Block, number: int) -> str:
    """A fragment becomes the body of a function, whose parameters are what it is given."""
    place = f"#line {block.line} {json.dumps(str(block.page))}\n"
    if block.given is None:
        return "\n".join([*block.before, place + block.code])
    head = f"void fragment_{number}({block.given}) {{"
    return "\n".join([*block.before, head, place + block.code + "}\n"])


def is_program(block: Block) -> bool:
    return "int main(" in block.code


class Code(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="wherry-docs-"))
        self.addCleanup(shutil.rmtree, self.folder)
        (self.folder / "kernels.h").write_text(KERNELS_H)

    def blocks(self, language: str) -> list[Block]:
        found = [block for block in manual.blocks() if block.language == language]
        self.assertTrue(found)
        return found

    def run_tool(self, *command: str) -> None:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def compile(self, name: str, source: str, *compiler: str) -> None:
        (self.folder / name).write_text(source, encoding="utf-8")
        self.run_tool(*compiler, *STRICT, f"-I{ROOT}/include", "-c", name)

    def test_every_block_is_of_a_language_that_is_checked(self) -> None:
        known = {"c", "cpp", "cmake", "python", "json", "text"}
        self.assertEqual([block for block in manual.blocks() if block.language not in known], [])

    def test_c_compiles(self) -> None:
        for number, block in enumerate(self.blocks("c")):
            head = "" if is_program(block) else "#include <wherry/wherry.h>\n"
            self.compile("block.c", head + source_of(block, number), os.environ["CC"], "-std=c11")

    def test_sycl_compiles_for_host_and_device(self) -> None:
        blocks = self.blocks("cpp")
        sources = [source_of(block, 0) for block in blocks if is_program(block)]
        # One source for all fragments, as each takes seconds.
        fragments = [source_of(each, n) for n, each in enumerate(blocks) if not is_program(each)]
        for source in [*sources, "#include <sycl/sycl.hpp>\n" + "".join(fragments)]:
            self.compile("block.cpp", source, os.environ["WHERRY_CXX"])

    def test_python_and_json_parse(self) -> None:
        for block in manual.blocks():
            if block.language == "python":
                compile(block.code, str(block.page), "exec")
            elif block.language == "json":
                json.loads(block.code)

    def test_cmake_configures_against_an_installed_wherry(self) -> None:
        cmake = os.environ["CMAKE"]
        self.run_tool(cmake, "--install", os.environ["BUILD"], "--prefix", "prefix")
        project = ["cmake_minimum_required(VERSION 3.22)", "project(manual C CXX)"]
        # Wherry as a subproject has global targets, which would hide the installed ones.
        blocks = sorted(self.blocks("cmake"), key=lambda block: "FetchContent" in block.code)
        for number, block in enumerate(blocks):
            folder = self.folder / f"block{number}"
            folder.mkdir()
            # Targets are global, so each block's `app` gets a name of its own.
            code = re.sub(r"\bapp\b(?!\.)", f"app{number}", "\n".join([*block.before, block.code]))
            (folder / "CMakeLists.txt").write_text(code, encoding="utf-8")
            for name in re.findall(r"\b\w+\.(?:cpp|cl|c|spv|ptx)\b", code):
                (folder / name).touch()
            project.append(f"add_subdirectory({folder.name})")
        (self.folder / "CMakeLists.txt").write_text("\n".join(project))
        prefix = f"-DCMAKE_PREFIX_PATH={self.folder}/prefix"
        self.run_tool(cmake, "-B", "build", "-G", "Ninja", prefix, f"-Dcheckout={ROOT}")


class Text(unittest.TestCase):
    def test_links_lead_somewhere(self) -> None:
        broken = []
        for page in manual.pages():
            for link in manual.links(page):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                if not target.exists() or (anchor and anchor not in manual.anchors(target)):
                    broken.append(f"{page.name}: {link}")
        self.assertEqual(broken, [])

    def test_readme_leads_to_every_page(self) -> None:
        linked = {link.partition("#")[0] for link in manual.links(ROOT / "README.md")}
        self.assertEqual({f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} - linked, set())

    def test_quoted_names_and_paths_exist(self) -> None:
        folders = ("bench", "cmake", "examples", "include", "scripts", "src", "tests")
        files = [path for folder in folders for path in (ROOT / folder).rglob("*")]
        words: set[str] = set()
        for path in [*files, ROOT / "CMakeLists.txt"]:
            if path.is_file() and path.suffix != ".md":
                words.update(re.findall(r"\w+", path.read_text(encoding="latin-1")))
        missing = []
        for page in manual.pages():
            for text in manual.quoted(page):
                names = re.findall(r"\b(?:whr|WHR|WHERRY)_\w*[^\W_]\b(?![*<])", text)
                missing += [f"{page.name}: {name}" for name in names if name not in words]
                is_path = re.fullmatch(rf"(?:{'|'.join(folders)}|docs)/[\w./-]+", text)
                if is_path and not (ROOT / text).exists():
                    missing.append(f"{page.name}: {text}")
        self.assertEqual(missing, [])


if __name__ == "__main__":
    unittest.main()
