"""Nothing in the public headers is missing from calls.cpp and types_test.cpp, as Clang sees it."""

import json
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[1]
SCOPES = {"NamespaceDecl", "CXXRecordDecl", "EnumDecl"}
FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXConversionDecl"}
MEMBERS = {"FieldDecl", "EnumConstantDecl"}


def namespaces_of(source):
    """The syntax tree of each `namespace windrow` that a source file has or includes."""
    environment = Path(sys.prefix)
    command = [environment / "bin/clang++", "-std=c++20", "-fsyntax-only", source]
    command += ["-I", CHECKOUT / "include", "-isystem", environment / "include"]
    command += ["-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=windrow"]
    text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return json.loads("[" + text.replace("\n}\n{", "\n},{") + "]")


def is_marked(node, mark):
    """A template is, if its pattern or any of its instances is."""
    functions = node["inner"] if node.get("kind") == "FunctionTemplateDecl" else [node]
    return any(function.get(mark) for function in functions)


def public_declarations(nodes, scope="", is_public=True):
    """Each with the name of what it stands in."""
    for node in nodes:
        kind, name = node.get("kind", ""), node.get("name")
        if kind == "AccessSpecDecl":
            is_public = node["access"] == "public"
        is_callable = not is_marked(node, "explicitlyDeleted") and kind != "CXXDestructorDecl"
        # A member that is defined outside its class has been seen within it.
        is_written = not node.get("isImplicit") and "parentDeclContextId" not in node
        if not (is_public and is_callable and is_written) or name in (None, "detail", "released"):
            continue
        if kind != "NamespaceDecl":
            yield scope, node
        if kind in SCOPES:
            yield from public_declarations(
                node.get("inner", ()), name, node.get("tagUsed") != "class"
            )


def test_every_public_declaration_is_in_a_release():
    tests = "".join(path.read_text() for path in HERE.glob("*.cpp"))
    words = set(re.findall(r"\w+", tests))
    members = set(re.findall(r"(?=\b(\w+)::(\w+))", tests))
    declarations = list(public_declarations(namespaces_of(HERE / "calls.cpp")))
    assert {"superpixels", "oversample", "i16"} <= {node["name"] for _, node in declarations}

    missing = []
    for scope, node in declarations:
        kind, name = node["kind"], node["name"]
        if kind in FUNCTIONS or kind == "FunctionTemplateDecl":
            is_held = is_marked(node, "isUsed")
        else:
            is_held = (scope, name) in members if kind in MEMBERS else name in words
        if not is_held:
            missing.append(f"{scope}::{name} {node.get('type', {}).get('qualType', '')}")
    assert not missing, "\n".join(missing)


def test_every_header_is_included():
    sources = (HERE / "calls.cpp", *CHECKOUT.glob("include/windrow/*.hpp"))
    included = re.findall(r"#include <windrow/(.+)>", "".join(map(Path.read_text, sources)))
    assert {path.name for path in sources[1:]} == set(included)


def test_the_options_of_the_build():
    options = re.findall(r"option\(WINDROW_(\w+)", (CHECKOUT / "CMakeLists.txt").read_text())
    released = "BENCH CLI FUZZ GDAL INSTALL IO ONNX OPENSLIDE PYTHON TESTS VIDEO"
    assert sorted(options) == released.split()
