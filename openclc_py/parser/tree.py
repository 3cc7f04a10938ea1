"""Builds pycparser's tree from device code that clang has already accepted.

A function body that the tree cannot represent, such as one with assembly, becomes one `Verbatim`
node. Analyses assume the worst of it, and it runs as written.
"""

import re
import sys
from collections.abc import Iterator
from typing import Any

from pycparser import c_ast, c_lexer, c_parser

from openclc_py.diagnostics import refuse
from openclc_py.parser import vocabulary
from openclc_py.parser.chunks import Kind
from openclc_py.parser.device_side import Declaration, DeviceSide
from openclc_py.parser.nodes import Node, VectorLiteral, Verbatim, attribute_text
from openclc_py.parser.tokens import Token, closing, outermost, spell

_DEEPEST = 300
"""Later passes recurse, so deeper trees, such as a sum of a thousand terms, stay verbatim."""
_FRAMES_PER_LEVEL = 20

_QUALIFIERS = vocabulary.ADDRESS_SPACES | vocabulary.IMAGE_ACCESS
_KEYWORDS = {
    **c_lexer._keyword_map,
    **dict.fromkeys(_QUALIFIERS, "CONST"),
    **dict.fromkeys((*vocabulary.KERNEL_WORDS, "__inline", "__inline__"), "INLINE"),
    **dict.fromkeys(("__restrict", "__restrict__"), "RESTRICT"),
    **dict.fromkeys((*vocabulary.ASSEMBLY_WORDS, *vocabulary.TYPEOF_WORDS), "UNKNOWN"),
    "__auto_type": "UNKNOWN",
    "bool": "_BOOL",
    "__builtin_offsetof": "OFFSETOF",
}
_PUNCTUATION = {entry.literal: entry.tok_type for entry in c_lexer._fixed_tokens}


def build_tree(side: DeviceSide, *, is_cpp: bool) -> None:
    """Fill in `nodes` for each declaration. C++ for OpenCL only looks like C, so it is verbatim."""
    parser = Parser(is_cpp)
    for declaration in side.declarations:
        declaration.nodes = parser.nodes_of(declaration)
        chunk = declaration.chunk
        if chunk.kind is Kind.TYPE and any(isinstance(n, Verbatim) for n in declaration.nodes):
            parser.type_names.update(name.removeprefix("struct ") for name in chunk.declares)


class Parser(c_parser.CParser):
    deepest = _DEEPEST
    keywords = _KEYWORDS

    def __init__(self, is_cpp: bool = False) -> None:
        super().__init__(dialect="c23")
        sys.setrecursionlimit(max(sys.getrecursionlimit(), self.deepest * _FRAMES_PER_LEVEL))
        self.is_cpp = is_cpp
        self.type_names = set(vocabulary.BUILT_IN_TYPES)
        self.vector_names = set(vocabulary.VECTOR_TYPES)
        self.const_aliases: dict[str, Node] = {}

    def nodes_of(self, declaration: Declaration) -> list[Node]:
        tokens, chunk = declaration.tokens, declaration.chunk
        is_c = chunk.kind is not Kind.PRAGMA and not self.is_cpp
        if is_c and (nodes := self.try_parse(tokens)) is not None:
            return nodes
        is_function = declaration.defines_kernel or (is_c and chunk.has_body)
        if is_function and (nodes := self.with_verbatim_body(tokens)):
            return nodes
        if declaration.defines_kernel:
            raise refuse("this form of kernel declaration is not supported", tokens[0].location)
        return [Verbatim(declaration.text)]

    def with_verbatim_body(self, tokens: list[Token]) -> list[Node] | None:
        *_, brace = outermost(tokens, 0, len(tokens))
        if nodes := self.try_parse([*tokens[: brace + 1], tokens[-1]]):
            nodes[0].body.block_items = [Verbatim(spell(tokens[brace + 1 : -1]))]
        return nodes

    def try_parse(self, tokens: list[Token]) -> list[Node] | None:
        feed = _feed(tokens, self.keywords)
        self._scope_stack = [{}]
        self._tokens = c_parser._TokenStream(lambda: next(feed, None))
        try:
            nodes: list[Node] = self._parse_translation_unit_or_empty().ext
        except (c_parser.ParseError, RecursionError, ValueError, AssertionError):
            return None
        if any(_is_deeper(node, self.deepest) for node in nodes):
            return None
        for node in (each for each in nodes if isinstance(each, c_ast.Typedef)):
            self.type_names.add(node.name)
            is_named = isinstance(getattr(node.type, "type", None), c_ast.IdentifierType)
            has_attribute = node.attributes or node.type.attributes or "(" in "".join(node.quals)
            if is_named and "const" in node.quals and not has_attribute:
                self.const_aliases[node.name] = node.type
        return nodes

    def _fix_decl_name_type(self, decl: Node, typename: list[Node]) -> Any:
        """Spells out `C` after `typedef const int C`, so that a rewrite can drop the `const`."""
        name = getattr(typename[0], "names", [""])[0] if typename else ""
        alias = self.const_aliases.get(name)
        if alias and not any({name, *alias.type.names} & {*each} for each in self._scope_stack):
            decl.quals = [*dict.fromkeys([*decl.quals, *alias.quals])]
            typename = [c_ast.IdentifierType(alias.type.names, typename[0].coord)]
        return super()._fix_decl_name_type(decl, typename)

    def _is_type_in_scope(self, name: str) -> bool:
        for scope in reversed(self._scope_stack):
            if name in scope:
                return scope[name]
        return name in self.type_names

    def _parse_cast_expression(self) -> Any:
        if self.at_vector_literal():
            return self._parse_postfix_expression()
        return super()._parse_cast_expression()

    def _parse_primary_expression(self) -> Any:
        if not self.at_vector_literal():
            return super()._parse_primary_expression()
        coord = self._tok_coord(self._advance())
        vector_type = self._parse_type_name()
        self._expect("RPAREN")
        self._expect("LPAREN")
        parts = self._parse_argument_expression_list()
        self._expect("RPAREN")
        return VectorLiteral(vector_type, parts, [], coord)

    def _build_declarations(self, *arguments: Any, **keywords: Any) -> list[Node]:
        declarations = super()._build_declarations(*arguments, **keywords)
        for node in declarations:
            if isinstance(node, c_ast.Typedef) and isinstance(node.type, c_ast.TypeDecl):
                names = getattr(node.type.type, "names", ())
                if self.vector_names.intersection(names) or "vector" in attribute_text(node.type):
                    self.vector_names.add(node.name)
        return declarations

    def at_vector_literal(self) -> bool:
        if self._peek_type() != "LPAREN":
            return False
        name = self._tokens.peek(at := self.past_qualifiers(2))
        if name is None or name.value not in self.vector_names:
            return False
        end = self.past_qualifiers(at + 1)
        if (self._peek_type(end), self._peek_type(end + 1)) != ("RPAREN", "LPAREN"):
            return False
        # `(float4)(float)x` is two casts, but `(float4)((float)x, ...)` is a literal.
        first = self._peek(end + 2)
        is_cast = first and (first.type == "LBRACE" or self._starts_declaration(first))
        return self._is_type_in_scope(name.value) and not is_cast

    def past_qualifiers(self, ahead: int) -> int:
        while self._peek_type(ahead) in ("CONST", "VOLATILE"):
            ahead += 1
        return ahead


def _is_deeper(root: Node, limit: int) -> bool:
    depth, level = 0, [root]
    while level and depth < limit:
        depth, level = depth + 1, [child for node in level for child in node]
    return depth == limit


def _feed(tokens: list[Token], keywords: dict[str, str]) -> Iterator[c_lexer.Token]:
    index = 0
    while index < len(tokens):
        token = tokens[index]
        pieces = [(_token_type(token, keywords), _spelling(token.text))] if token.text else []
        if token.kind == "pragma":
            pieces = [
                ("PPPRAGMA", "pragma"),
                ("PPPRAGMASTR", token.text.partition("pragma")[2].strip()),
            ]
        elif token.text in ("__attribute__", "__attribute"):
            end = closing(tokens, index + 1)
            pieces = _attribute(tokens, index, end)
            index = end
        for token_type, value in pieces:
            yield c_lexer.Token(token_type, value, token.line, token.column, token.file)
        index += 1


def _spelling(text: str) -> str:
    return text.strip("_") if _KEYWORDS.get(text) in ("CONST", "INLINE", "RESTRICT") else text


def _token_type(token: Token, keywords: dict[str, str]) -> str:
    if token.kind == "name":
        return keywords.get(token.text, "ID")
    if token.kind == "number":
        is_integer = re.fullmatch(r"(?:0[xX][0-9a-fA-F]+|0[bB][01]+|\d+)[uUlL]*", token.text)
        return "INT_CONST_DEC" if is_integer else "FLOAT_CONST"
    literal = {"string": "STRING_LITERAL", "char": "CHAR_CONST"}.get(token.kind)
    return literal or _PUNCTUATION.get(token.text, "UNKNOWN")


def _attribute(tokens: list[Token], start: int, end: int) -> list[tuple[str, str]]:
    """A GNU attribute, as a qualifier where it is among specifiers and else as a C23 attribute."""
    before = tokens[start - 1].text if start else ""
    following = end + 1
    while tokens[following].text in ("__attribute__", "__attribute"):
        following = closing(tokens, following + 1) + 1
    after = tokens[following]
    is_among_specifiers = after.kind == "name" or after.text in ("*", "")
    is_loop_hint = after.text in ("for", "while", "do")
    if is_among_specifiers and not is_loop_hint and before not in ("}", *vocabulary.TAG_WORDS):
        return [("CONST", spell(tokens[start : end + 1]))]
    inside = spell(tokens[start + 3 : end - 1])
    return [
        ("ATTRIBUTE_BEGIN", "[["),
        ("ID", "gnu"),
        ("ATTRIBUTE_ARGUMENTS", inside),
        ("ATTRIBUTE_END", "]]"),
    ]
