"""Valid WGSL that naga 27, the compiler in wgpu, translates wrongly for some back end."""

import re
from collections.abc import Iterator

from shaders.variants import Variant

VECTOR = r"vec[234][fhiu]?\b"
CONSTANT_INDEX = r"(?:\d+u?|[A-Z][A-Z_0-9]*|[-+*/%() ])+"

Finding = tuple[int, str]


def block_end(code: str, start: int) -> int:
    """The position of the brace that closes the first one after `start`."""
    depth = 0
    for brace in re.compile(r"[{}]").finditer(code, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.start()
    return len(code)


def matches_within(pattern: str, code: str, opener: str) -> Iterator[re.Match[str]]:
    """Matches in the blocks that begin with `opener`."""
    for block in re.finditer(opener, code):
        body = code.index("{", block.start())
        yield from re.compile(pattern).finditer(code, body, block_end(code, body))


def leading_bits(code: str) -> Iterator[Finding]:
    for call in re.finditer(r"\bfirstLeadingBit\b", code):
        yield call.start(), "on Metal this is -1 for 0xffffffffu: use 31u - countLeadingZeros(x)"


def packed_dots(code: str) -> Iterator[Finding]:
    wrapper = r"\(a: u32, b: u32\) -> [iu]32 \{\s*return (?=dot4[IU]8Packed\(a, b\);)"
    wrapped = {match.end() for match in re.finditer(wrapper, code)}
    for call in re.finditer(r"\bdot4[IU]8Packed\b", code):
        if call.start() not in wrapped:
            advice = f"call it only as `fn name(a: u32, b: u32) -> T {{ return {call[0]}(a, b); }}`"
            yield (
                call.start(),
                f"on Metal, an operand that is used twice fails to compile: {advice}",
            )


def packed_bytes(code: str) -> Iterator[Finding]:
    alone = {match.end() for match in re.finditer(r"(return| =) (?=pack4xU8\w*\(\w+\);)", code)}
    for call in re.finditer(r"\bpack4xU8", code):
        if call.start() not in alone:
            advice = "call it only as `let word = pack4xU8(name);`, or return that"
            yield (
                call.start(),
                f"for Direct3D, its operators are written without brackets: {advice}",
            )


def comparisons_for_nan(code: str) -> Iterator[Finding]:
    for test in re.finditer(r"(?:[(,=|&]|\bif|\breturn)\s*([a-z][\w.]*) [!=]= \1\s*[),;{|&]", code):
        yield test.start(1), "Metal takes every float to equal itself: test its bits"


def variables_without_a_value(code: str) -> Iterator[Finding]:
    for variable in matches_within(r"\bvar \w+\s*:[^=;]*;", code, r"\b(for|while|loop)\b"):
        yield variable.start(), "a `var` in a loop is zeroed only once: give it an initialiser"


def stores_into_vectors(code: str) -> Iterator[Finding]:
    for function in re.finditer(r"\bfn\b", code):
        end = block_end(code, function.start())
        for name in re.findall(rf"\bvar (\w+)\s*[:=]\s*{VECTOR}", code[function.start() : end]):
            store = re.compile(
                rf"(?<![\w.]){name}\[([^\]]*)\]\s*([-+*/%&|^]?=(?!=)|<<=|>>=|\+\+|--)"
            )
            for match in store.finditer(code, function.start(), end):
                if not re.fullmatch(CONSTANT_INDEX, match[1]):
                    yield match.start(), "Direct3D's FXC cannot store at a vector's dynamic index"


RULES = (
    leading_bits,
    packed_dots,
    packed_bytes,
    comparisons_for_nan,
    variables_without_a_value,
    stores_into_vectors,
)


def pitfalls(variant: Variant) -> set[str]:
    code = re.sub(r"//.*", lambda comment: " " * len(comment[0]), variant.source)
    return {f"{variant.origin_of(at)}: {text}" for rule in RULES for at, text in rule(code)}
