"""Lowers statements. Each keeps its line and column."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from clang.cindex import CursorKind, StorageClass

from openclc_py.parser import cursors
from openclc_py.parser.cuda import types
from openclc_py.parser.cuda.calls import passed_type
from openclc_py.parser.cuda.expressions import Expressions, at
from openclc_py.parser.cuda.model import Value
from openclc_py.parser.cuda.objects import refuse_destructor
from openclc_py.parser.cuda.scope import Scope
from openclc_py.parser.cuda.spaces import unite
from openclc_py.parser.cuda.types import REFERENCES, Unsupported, canonical, scalar_name
from openclc_py.parser.cursors import Cursor, evaluate, has_attribute, initialiser_of, location_of
from openclc_py.parser.tokens import c_string, closing, outermost, resume_at, tokens_of

_CONSTRUCTS = {"CXX_TRY_STMT": "an exception"}
_NESTING = re.compile(r"\](?:\(|<| \{| mutable)|\(\{")
_UNROLL = re.compile(r"\s*#pragma (nounroll|unroll)(?: ?\((\d+)\))?")
_AMPLE_ALIGNMENT = 128
_WITH_A_HEAD = {
    "for": (CursorKind.FOR_STMT, CursorKind.CXX_FOR_RANGE_STMT),
    "if": (CursorKind.IF_STMT,),
    "switch": (CursorKind.SWITCH_STMT,),
}


class _Head(NamedTuple):
    """What stands before a statement's keyword, and between its parentheses."""

    pragma: str
    has_parts: tuple[bool, ...]


class Statements:
    def __init__(self, scope: Scope, definition: Cursor) -> None:
        self.scope = scope
        self.definition = definition
        self.expressions = Expressions(scope, self._block_value)
        self.depth = 0
        self._known_heads: dict[str, dict[int, _Head]] = {}

    def statement(self, cursor: Cursor) -> str:
        start = cursors.users_location(cursor.extent.start)
        self.expressions.statement_line = start.line if start else 0
        with at(cursor):
            if cursor.kind.is_expression():
                text = f"{self.expressions.value(cursor).text};"
            elif method := getattr(self, f"_{cursor.kind.name.lower()}", None):
                text = method(cursor, [*cursor.get_children()])
            else:
                raise Unsupported(_CONSTRUCTS.get(cursor.kind.name, "this kind of statement"))
        return resume_at(start) + text if start and not text.startswith("\n") else text

    def _body(self, cursor: Cursor) -> str:
        """One statement can become several."""
        if cursor.kind == CursorKind.COMPOUND_STMT:
            return self.statement(cursor)
        return " " + self._compound_stmt(cursor, [cursor])

    def _compound_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        self.depth += 1
        text = "".join(map(self.statement, children))
        self.depth -= 1
        end = cursors.users_location(cursor.extent.end)
        if end and cursor.kind == CursorKind.COMPOUND_STMT:
            text += resume_at(end._replace(column=max(end.column - 1, 1)))
        return f"{{{text} }}" if text[-1:] in ";}" else f"{{{text}}}"

    def _block_value(self, block: Cursor) -> Value:
        children = [*block.get_children()]
        last = children.pop() if children and children[-1].kind.is_expression() else None
        self.depth += 1
        text = "".join(map(self.statement, children))
        result = self.expressions.value(last) if last else Value("(void)0")
        self.depth -= 1
        return Value(f"({{{_on_one_line(text)} {result.text}; }})", result.spaces)

    def _unexposed_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        """A statement with an attribute or a pragma."""
        return self.statement(children[-1])

    def _null_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        return ";"

    def _break_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        return "break;"

    def _continue_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        return "continue;"

    def _goto_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        return f"goto label_{children[0].spelling};"

    def _label_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        return f"label_{cursor.spelling}: ;{self.statement(children[0])}"

    def _case_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        if len(children) > 2:
            raise Unsupported("a range of cases")
        value = types.literal(evaluate(children[0]) or 0, children[0].type)
        return f"case {value}: ;{self.statement(children[1])}"

    def _default_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        return f"default: ;{self.statement(children[0])}"

    def _return_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        result = passed_type(self.definition, self.definition.result_type)
        if not children:
            return "return;"
        if scalar_name(result) == "void":
            return f"{self.expressions.value(children[0]).text}; return;"
        if canonical(result).kind in REFERENCES:
            value = self.expressions.address(children[0])
        else:
            value = self.expressions.converted(children[0], result)
        unite(self.scope.function.result, value.spaces)
        return f"return {value.text};"

    def _declared_first(self, children: list[Cursor], count: int) -> tuple[str, list[Cursor]]:
        """Lowers the `count` children before a condition. libclang lists them last to first."""
        self.depth += 1
        declared = [
            self._variable(each) if each.kind == CursorKind.VAR_DECL else self.statement(each)
            for each in reversed(children[:count])
        ]
        self.depth -= 1
        return "".join(declared), children[count:]

    def _has_first_statement(self, keyword: str, cursor: Cursor) -> bool:
        head = self._heads(keyword).get(cursor.location.int_data)
        return head is not None and len(head.has_parts) > 1

    def _if_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        if not any(child.kind.is_expression() for child in children):
            raise Unsupported("if consteval")
        count = int(children[0].kind == CursorKind.VAR_DECL)
        first, second, *rest = children[count:]
        # `if (a; b) c;` and `if (a) b; else c;` can have the same children.
        is_condition = first.kind.is_expression() and scalar_name(first.type) == "bool"
        if len(rest) == 1 and is_condition and second.kind.is_expression():
            is_condition = not self._has_first_statement("if", cursor)
        count += len(rest) > 1 or not is_condition
        declared, (condition, *branches) = self._declared_first(children, count)
        text = f"if ({self.expressions.value(condition).text})"
        text += " else".join(map(self._body, branches))
        return f"{{ {declared} {text} }}" if declared else text

    def _switch_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        if self._has_first_statement("switch", cursor):
            # libclang does not show it.
            raise Unsupported("a first statement in a switch's parentheses", "put it before them")
        declared, (value, body) = self._declared_first(children, len(children) - 2)
        text = f"switch ({self.expressions.value(value).text}){self._body(body)}"
        return f"{{ {declared} {text} }}" if declared else text

    def _while_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        declared, (condition, body) = self._declared_first(children, len(children) - 2)
        test = self.expressions.value(condition)
        if declared:
            return f"for (;;) {{ {declared} if (!{test.tight}) break;{self._body(body)} }}"
        return f"while ({test.text}){self._body(body)}"

    def _do_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        return f"do{self._body(children[0])} while ({self.expressions.value(children[1]).text});"

    def _for_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        head = self._heads("for")[cursor.location.int_data]
        if len(children) != sum(head.has_parts) + 1:
            raise Unsupported("a declaration in a for loop's condition")
        first, condition, step = (children.pop(0) if has else None for has in head.has_parts)
        self.depth += 1
        start = _on_one_line(self.statement(first)).strip() if first else ";"
        self.depth -= 1
        rest = "; ".join(self.expressions.value(e).text if e else "" for e in (condition, step))
        is_simple = start.count(";") == 1
        text = f"for ({start if is_simple else ';'} {rest}){self._body(children[0])}"
        if head.pragma and (location := location_of(cursor)):
            text = (
                f"{resume_at(location._replace(column=1))}{head.pragma}{resume_at(location)}{text}"
            )
        return text if is_simple else f"{{ {start} {text} }}"

    def _cxx_for_range_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        """libclang shows the hidden variables only where the loop's own variable uses them."""
        each, body = children[0], children[-1]
        if each.kind != CursorKind.VAR_DECL:
            raise Unsupported("a structured binding or a first statement in a range-based for loop")
        position = _hidden_variable(each, "__begin")
        whole = _hidden_variable(position, "__range")
        whole_type = canonical(canonical(whole.type).get_pointee())
        ends = (
            [m for m in whole_type.get_methods() if m.spelling == "end"]
            if types.is_record(whole_type)
            else []
        )
        ends.sort(key=lambda method: method.is_const_method() != whole_type.is_const_qualified())
        is_array = whole_type.kind in cursors.ARRAYS
        if (
            not types.is_pointer(position.type)
            or not (is_array or ends)
            or "initializer_list" in whole_type.spelling
        ):
            raise Unsupported(f"a range-based for loop over '{whole_type.spelling}'")
        self.depth += 1
        start = f"{self._variable(whole)} {self._variable(position)}"
        place, pointer = self.scope.find(whole), self.scope.find(position)
        if is_array:
            end = f"{place.text} + {whole_type.element_count}"
        else:
            this = self.expressions.address_of(place, whole_type)
            end = self.expressions.calls.of_function(ends[0], [], this).text
        last = self.scope.types.declare(position.type, f"{pointer.text}_end", pointer.spaces)
        steps = f"{self._variable(each)}{self._body(body)}"
        self.depth -= 1
        loop = f"for (; {pointer.text} != {pointer.text}_end; {pointer.text}++)"
        return f"{{ {start} {last} = {end}; {loop} {{ {steps} }} }}"

    @cached_property
    def _printed(self) -> str:
        return cursors.printed(self.definition)

    @cached_property
    def _may_nest(self) -> bool:
        """Whether an expression may hold statements, as a lambda does."""
        return bool(_NESTING.search(self._printed))

    def _places_of(self, keyword: str, parent: Cursor) -> Iterator[int]:
        for child in parent.get_children():
            if child.kind in _WITH_A_HEAD[keyword]:
                yield child.location.int_data
            if self._may_nest or not child.kind.is_expression():
                yield from self._places_of(keyword, child)

    def _heads(self, keyword: str) -> dict[int, _Head]:
        """libclang leaves out a loop's pragma, and does not say which parts a head lacks."""
        if keyword not in self._known_heads:
            places = dict.fromkeys(self._places_of(keyword, self.definition))
            heads = _heads_in(self._printed, keyword)
            self._known_heads[keyword] = dict(zip(places, heads, strict=False))
        return self._known_heads[keyword]

    def _decl_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        if any(child.kind == CursorKind.UNEXPOSED_DECL for child in children):
            raise Unsupported("a structured binding")
        variables = [child for child in children if child.kind == CursorKind.VAR_DECL]
        return " ".join(filter(None, map(self._variable, variables))) or ";"

    def _variable(self, variable: Cursor) -> str:
        with at(variable):
            if has_attribute(variable, CursorKind.CUDASHARED_ATTR):
                is_dynamic = variable.storage_class == StorageClass.EXTERN
                is_array = canonical(variable.type).kind in cursors.ARRAYS
                is_own = is_array if is_dynamic else self.scope.is_kernel and self.depth == 1
                # A lambda names it without capturing it, and so must get it as helpers do.
                is_own = is_own and not self._may_nest
                return self.scope.add_shared(variable) if is_own else ""
            if variable.storage_class in (StorageClass.STATIC, StorageClass.EXTERN):
                return ""
            return " ".join(self._private_variable(variable))

    def _private_variable(self, variable: Cursor) -> Iterator[str]:
        declared, value = cursors.type_of(variable), initialiser_of(variable)
        refuse_destructor(declared)
        place, objects = self.scope.add(variable, declared), self.expressions.objects
        text = self.scope.types.declare(declared, place.text, place.spaces)
        self.scope.function.synchronises |= "volatile" in text
        if has_attribute(variable, CursorKind.ALIGNED_ATTR):
            text += f" __attribute__((aligned({_alignment_of(variable)})))"
        callee = value.referenced if value and value.kind == CursorKind.CALL_EXPR else None
        if callee and callee.kind == CursorKind.CONSTRUCTOR:
            extent = value.extent
            is_bare = extent.end.offset - extent.start.offset == len(variable.spelling)
            if not callee.is_default_method() or (is_bare and not list(value.get_children())):
                yield f"{text};"
                given = None if callee.is_default_method() else value
                yield from (f"{step};" for step in objects.steps(place, declared, given))
                return
        yield f"{text} = {objects.initial(value, declared, place.spaces)};" if value else f"{text};"

    def _asm_stmt(self, cursor: Cursor, children: list[Cursor]) -> str:
        template, groups, clobbers = cursors.assembly_parts(cursor)
        self.scope.function.synchronises = True
        if not template.strip():
            return "__threadfence_block();" if "memory" in clobbers else ";"
        parts = [c_string(template)]
        for operands, is_input in zip(groups, (False, True), strict=True):
            texts = []
            for constraint, operand in operands:
                value = self.expressions.value(operand)
                is_address = is_input and value.spaces
                text = f"oclc_generic_address({value.text})" if is_address else value.text
                texts.append(f"{c_string(constraint)}({text})")
            parts.append(", ".join(texts))
        parts.append(", ".join(map(c_string, clobbers)))
        return f"__asm__{' volatile' * cursors.is_volatile_assembly(cursor)}({' : '.join(parts)});"


def _heads_in(function: str, keyword: str) -> Iterator[_Head]:
    tokens = tokens_of(function)
    for index, token in enumerate(tokens):
        if token.text == keyword:
            opener = index + 1 + (tokens[index + 1].text == "constexpr")
            inside = outermost(tokens, opener + 1, end := closing(tokens, opener))
            ends = [opener, *(i for i in inside if tokens[i].text == ";"), end]
            hint = _UNROLL.match(tokens[index - 1].text)
            pragma = f"#pragma {hint[1]} {hint[2] or ''}".strip() if hint else ""
            yield _Head(pragma, tuple(b > a + 1 for a, b in pairwise(ends)))


def _on_one_line(statements: str) -> str:
    """For within an expression or a loop's head."""
    return re.sub(r"\n(?: *#.*\n+)* *", " ", statements)


def _alignment_of(variable: Cursor) -> int:
    """libclang has it only as text, so one that is not a plain number is rounded up."""
    written = re.search(r"align(?:ed|as)\((\d+)\)", cursors.printed(variable).partition(" = ")[0])
    return int(written[1]) if written else _AMPLE_ALIGNMENT


def _hidden_variable(user: Cursor, prefix: str) -> Cursor:
    named = (c for c in initialiser_of(user).walk_preorder() if c.kind == CursorKind.DECL_REF_EXPR)
    return next(each.referenced for each in named if each.spelling.startswith(prefix))
