"""Finds the names that a top-level declaration introduces, and those that it takes from outside.

    static float apply(Affine f, float x) { float y = f.gain * x; return y + bias; }

declares `apply` and uses `Affine` and `bias`. A local name never counts as a use, so a kernel's
variable `n` has nothing to do with the host's global `n`.
"""

from dataclasses import dataclass

from openclc_py.parser import vocabulary
from openclc_py.parser.tokens import CLOSERS, Token, closing

_OPENCL_QUALIFIERS = vocabulary.ADDRESS_SPACES | vocabulary.IMAGE_ACCESS | vocabulary.KERNEL_WORDS
_IGNORED = vocabulary.C_QUALIFIERS | vocabulary.ASSEMBLY_WORDS


@dataclass(slots=True)
class _Bracket:
    opener: str
    scope: set[str]
    """Where the names declared in this bracket go."""
    at_file_scope: bool = False
    is_enum: bool = False
    in_declaration: bool = False
    expects_name: bool = False


def scan_names(
    tokens: list[Token], type_names: set[str]
) -> tuple[list[str], dict[str, Token], set[str]]:
    """What it declares at file scope, what it uses, and its variables and parameters."""
    scanner = _Scanner(tokens, type_names)
    scanner.run()
    return scanner.declared, scanner.used, scanner.local_names


class _Scanner:
    def __init__(self, tokens: list[Token], type_names: set[str]) -> None:
        self.tokens = tokens
        self.type_names = type_names
        self.declared: list[str] = []
        self.local_names: set[str] = set()
        self.used: dict[str, Token] = {}
        self.brackets = [_Bracket("", set(), at_file_scope=True)]
        self.tag_word = ""
        """`struct`, `enum` or the like, while its body may still follow."""

    def run(self) -> None:
        index = 0
        while index < len(self.tokens):
            token = self.tokens[index]
            if token.text in vocabulary.ATTRIBUTE_WORDS:
                end = closing(self.tokens, index + 1)
                self.use_all(self.tokens[index + 1 : end])
                index = end
            elif token.kind == "name":
                self.name(index)
            elif token.kind != "pragma":
                self.punctuation(index)
            index += 1

    def text(self, index: int) -> str:
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def is_name(self, index: int) -> bool:
        return index < len(self.tokens) and self.tokens[index].kind == "name"

    def name(self, index: int) -> None:
        token, bracket = self.tokens[index], self.brackets[-1]
        word, before, after = token.text, self.text(index - 1), self.text(index + 1)
        tag_word, self.tag_word = self.tag_word, ""
        if word in _IGNORED or before in (".", "->", "goto"):
            return
        if word == "using" and self.text(index + 2) == "=":
            bracket.expects_name = True
        elif word in vocabulary.TAG_WORDS and (self.is_name(index + 1) or after == "{"):
            self.tag_word = tag_word or word
            bracket.in_declaration = bracket.expects_name = True
        elif tag_word:
            self.tag_word = tag_word
            self.tag(token, after)
        elif word in vocabulary.C_TYPE_WORDS:
            bracket.in_declaration = bracket.expects_name = True
        elif word in vocabulary.C_STATEMENT_WORDS:
            bracket.expects_name = False
        elif word in _OPENCL_QUALIFIERS and self.is_qualifier(index):
            return
        elif bracket.expects_name or (bracket.is_enum and before in ("{", ",")):
            self.declare(word, bracket.at_file_scope)
            bracket.expects_name = False
        elif not any(word in enclosing.scope for enclosing in self.brackets):
            self.used.setdefault(word, token)
            if (
                word in self.type_names
                or word in vocabulary.BUILT_IN_TYPES
                or self.is_name(index + 1)
            ):
                bracket.in_declaration = bracket.expects_name = True
        elif self.is_name(index + 1):
            bracket.in_declaration = bracket.expects_name = True

    def is_qualifier(self, index: int) -> bool:
        if self.text(index) in self.type_names:
            return False
        return self.is_name(index + 1) or (
            self.brackets[-1].expects_name and self.text(index + 1) == "*"
        )

    def tag(self, token: Token, after: str) -> None:
        name = f"struct {token.text}"
        if after in ("{", ":") or (after == ";" and len(self.tokens) == 3):
            # A struct that is defined inside another one is still visible outside.
            self.declare(name, self.text(len(self.tokens) - 1) == ";")
        else:
            self.tag_word = ""
            if not any(name in enclosing.scope for enclosing in self.brackets):
                self.used.setdefault(name, token)

    def declare(self, name: str, at_file_scope: bool) -> None:
        self.brackets[-1].scope.add(name)
        if at_file_scope:
            self.declared.append(name)
        else:
            self.local_names.add(name)

    def use_all(self, tokens: list[Token]) -> None:
        for token in tokens:
            if token.kind == "name":
                self.used.setdefault(token.text, token)

    def punctuation(self, index: int) -> None:
        text, bracket = self.text(index), self.brackets[-1]
        tag_word, self.tag_word = self.tag_word, ""
        if text == "{" and tag_word == "enum":
            outside_functions = self.text(len(self.tokens) - 1) == ";"
            self.brackets.append(_Bracket(text, bracket.scope, outside_functions, is_enum=True))
        elif text == "{":
            bracket.expects_name = bool(tag_word)
            self.brackets.append(_Bracket(text, set()))
        elif text in CLOSERS:
            inner = _Bracket(text, bracket.scope)
            if bracket.expects_name and text == "(" and self.text(index + 1) == "*":
                inner.expects_name, inner.at_file_scope = True, bracket.at_file_scope
            bracket.expects_name = False
            self.brackets.append(inner)
        elif text in (")", "]", "}"):
            self.brackets.pop()
        elif text == ",":
            in_list = bracket.opener != "(" or self.text(index + 2) == "="
            bracket.expects_name = bracket.in_declaration and in_list
        elif text == ";":
            bracket.in_declaration = bracket.expects_name = False
        elif text not in ("*", "&"):
            bracket.expects_name = False
