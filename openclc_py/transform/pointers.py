"""Where each pointer in a function can come from: a parameter, an object, or somewhere unknown."""

from collections import defaultdict

from pycparser import c_ast

from openclc_py.parser.nodes import STEPS, Node, arguments_of, parameters_of, walk
from openclc_py.parser.typer import Symbol, Typer
from openclc_py.parser.types import UNKNOWN, Number, Pointer, Typed
from openclc_py.transform.syntax import is_unary

Origins = frozenset[Symbol]

ANYWHERE = Symbol("<anywhere>", Typed(UNKNOWN), "variable")
"""The origin of a pointer that was loaded from memory or made from an integer."""
_LITERAL = Symbol("<string>", Typed(UNKNOWN, "constant"), "variable")
_NONE: Origins = frozenset()
_ANYWHERE: Origins = frozenset({ANYWHERE})


class Flows:
    """One `Flow` per function, each worked out once."""

    def __init__(self, typer: Typer) -> None:
        self.typer = typer
        self._flows: dict[Node, Flow | None] = {}

    def of(self, function: Node) -> "Flow | None":
        """Nothing for a function that calls itself."""
        if function not in self._flows:
            self._flows[function] = None
            self._flows[function] = Flow(function, self)
        return self._flows[function]


class Flow:
    """Ignores the order of statements: a variable has every origin that it is ever given.

    A pointer parameter, as an origin, stands for the memory that its argument points into.
    """

    def __init__(self, function: Node, flows: Flows) -> None:
        self.flows = flows
        self.typer = flows.typer
        self.parameters = [self.typer.symbols[param] for param in parameters_of(function)]
        self.variables: dict[Symbol, Origins] = defaultdict(frozenset)
        self.variables.update({param: frozenset({param}) for param in self.parameters})
        self.changed: set[Symbol] = set()
        """The variables that do not keep their first value."""
        assignments, results = self._scan(function.body)
        is_settled = False
        while not is_settled:
            is_settled = True
            for variable, value in assignments:
                if not (origins := self.of_pointer(value)) <= self.variables[variable]:
                    self.variables[variable] |= origins
                    is_settled = False
        self.returned = _NONE.union(*(self.of_pointer(result) for result in results))

    def _scan(self, body: Node) -> tuple[list[tuple[Symbol, Node]], list[Node]]:
        assignments, results = [], []
        for node in walk(body):
            target = value = None
            if isinstance(node, c_ast.Decl):
                target, value = node, node.init
            elif isinstance(node, c_ast.Assignment):
                target, value = node.lvalue, node.rvalue if node.op == "=" else None
            elif is_unary(node, "&", *STEPS):
                target, value = node.expr, node if node.op == "&" else None
            elif isinstance(node, c_ast.Return) and node.expr:
                results.append(node.expr)
            if (variable := self.typer.symbols.get(target)) is None:
                continue
            if target is not node:
                self.changed.add(variable)
            if value is node:
                self.variables[variable] |= _ANYWHERE
            elif value and is_pointer_variable(variable):
                assignments.append((variable, value))
        return assignments, results

    def of_pointer(self, node: Node) -> Origins:
        value_type = self.typer.type_of(node)
        if not isinstance(value_type, Pointer):
            return _NONE if _is_null(node) else _ANYWHERE
        if value_type.is_array:
            return self.of_object(node)
        match node:
            case c_ast.ID():
                symbol = self.typer.symbols[node]
                return self.variables[symbol] if symbol.typed.space == "private" else _ANYWHERE
            case c_ast.UnaryOp(op="&"):
                return self.of_object(node.expr)
            case c_ast.Cast() | c_ast.UnaryOp(op="++" | "--" | "p++" | "p--"):
                return self.of_pointer(node.expr)
            case c_ast.BinaryOp():
                return self.of_pointer(self.pointer_among(node.left, node.right))
            case c_ast.TernaryOp():
                return self.of_pointer(node.iftrue) | self.of_pointer(node.iffalse)
            case c_ast.Assignment():
                return self.of_pointer(node.rvalue if node.op == "=" else node.lvalue)
            case c_ast.ExprList():
                return self.of_pointer(node.exprs[-1])
            case c_ast.FuncCall():
                return self._of_result(node)
        return _ANYWHERE

    def of_object(self, node: Node) -> Origins:
        """The memory that an lvalue is part of."""
        match node:
            case c_ast.ID():
                symbol = self.typer.symbols.get(node)
                # A pointer parameter's own storage is not the memory that it stands for.
                return frozenset({symbol}) if symbol and not is_pointer_variable(symbol) else _NONE
            case c_ast.ArrayRef():
                base = self.pointer_among(node.name, node.subscript)
                is_vector = isinstance(self.typer.type_of(base), Number)
                return self.of_object(base) if is_vector else self.of_pointer(base)
            case c_ast.UnaryOp(op="*"):
                return self.of_pointer(node.expr)
            case c_ast.StructRef():
                return (self.of_pointer if node.type == "->" else self.of_object)(node.name)
            case c_ast.Constant():
                return frozenset({_LITERAL})
        return _NONE

    def pointer_among(self, first: Node, second: Node) -> Node:
        return second if isinstance(self.typer.type_of(second), Pointer) else first

    def bind(self, callee: "Flow", function_call: Node) -> dict[Symbol, Origins]:
        """What each pointer parameter of `callee` stands for, in this function's terms."""
        pairs = zip(callee.parameters, arguments_of(function_call), strict=False)
        return {
            param: self.of_pointer(argument)
            for param, argument in pairs
            if is_pointer_variable(param)
        }

    def _of_result(self, function_call: Node) -> Origins:
        definition = self.typer.definition_called_by(function_call)
        callee = self.flows.of(definition) if definition else None
        if callee is None or not callee.returned:
            return _ANYWHERE
        return substitute(callee.returned, self.bind(callee, function_call))


def substitute(origins: Origins, binding: dict[Symbol, Origins]) -> Origins:
    return _NONE.union(*(binding.get(origin, (origin,)) for origin in origins))


def is_pointer_variable(symbol: Symbol) -> bool:
    return isinstance(symbol.typed.type, Pointer) and not symbol.typed.type.is_array


def _is_null(node: Node) -> bool:
    return isinstance(node, c_ast.Constant) and node.value == "0"
