"""Makes one function of a kernel, in which each place where work-items meet is a statement.

    sum += reduce(x);               float oclc_result1; { ... the body of reduce ... }
                                    sum += oclc_result1;
    v[i] += v[i + 16];              barrier; float oclc_value2 = v[i + 16]; barrier;
                                    v[i] += oclc_value2; barrier;

They meet at barriers, at CUDA's warp functions, and at `volatile` accesses to shared memory, which
code that counts on a warp's lockstep uses in place of barriers.
"""

from collections.abc import Iterator

from pycparser import c_ast

from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import (
    Node,
    Verbatim,
    arguments_of,
    call,
    called_name,
    clone,
    declaration,
    innermost,
    parameters_of,
    rename,
    walk,
)
from openclc_py.parser.typer import Typer
from openclc_py.parser.types import Number
from openclc_py.transform.jumps import Straightener, block, refuse_at
from openclc_py.transform.searches import functions_from, search_for
from openclc_py.transform.syntax import integer, is_lvalue, is_unary, target_of

BARRIER = "__syncthreads"
_LOCKS = ("atomicCAS", "atomicExch")


def is_meeting(node: Node) -> bool:
    name = called_name(node)
    return name in vocabulary.BARRIERS or name in vocabulary.COLLECTIVES


class Flattener:
    def __init__(self, typer: Typer, volatile_names: set[str], numbers: Iterator[int]) -> None:
        self.typer = typer
        self.volatile_names = volatile_names
        """Of the variables and members that have `volatile` in their type."""
        self.holds_lock = False
        """Waiting for others within a critical section would never end."""
        self.adds_meetings = False
        """Whether there are any besides the kernel's own barriers."""
        self.matters = search_for(self.is_wanted, typer)
        self.straightener = Straightener(self.matters, typer, numbers)
        self.numbers = numbers
        self.taken: set[str] = set()
        """The names that the kernel and its helpers use."""
        self.called: set[str] = set()
        self.inlining: list[Node] = []
        """The helpers whose bodies are being written out."""

    def flattened(self, kernel: Node) -> Node:
        nodes = [node for each in functions_from(kernel, self.typer) for node in walk(each)]
        self.taken = {node.name for node in nodes if isinstance(node, c_ast.ID | c_ast.Decl)}
        self.called = {*map(called_name, nodes)}
        twin = self._own_copy(kernel, suffix="")
        twin.body = self._statement_as_block(self.straightener.body_of(twin))
        self.typer.add(twin)
        return twin

    def _own_copy(self, function: Node, suffix: str) -> Node:
        """Its names hide nothing that an inlined helper may need."""
        twin = clone(function)
        rename(twin.decl, f"oclc_flat{next(self.numbers)}")
        self.typer.add(twin)
        own = [*parameters_of(twin), *(n for n in walk(twin.body) if isinstance(n, c_ast.Decl))]
        names = {
            self.typer.symbols[node]: self._untaken(f"{node.name}{suffix or '_own'}")
            for node in own
            if node in self.typer.symbols and (suffix or self._may_hide(node.name))
        }
        for node in walk(twin):
            if name := names.get(self.typer.symbols.get(node)):  # type: ignore[arg-type]
                if node.name in self.volatile_names:
                    self.volatile_names.add(name)
                rename(node, name)
            elif suffix and isinstance(node, c_ast.Label | c_ast.Goto):
                node.name = f"oclc_{node.name}{suffix}"
        return twin

    def _may_hide(self, name: str) -> bool:
        return name in self.called or bool(self.typer.file_scope_symbol(name))

    def _untaken(self, name: str) -> str:
        return self._untaken(f"{name}_") if name in self.taken else name

    def is_wanted(self, node: Node) -> bool:
        """Whether it must become a statement of the kernel."""
        return is_meeting(node) or self._is_volatile(node) or self._is_lock(node)

    def _is_volatile(self, node: Node) -> bool:
        if not self.volatile_names or not is_lvalue(node):
            return False
        typed = self.typer.typed.get(node)
        if (
            typed is None
            or not isinstance(typed.type, Number)
            or typed.space not in ("local", "global")
        ):
            return False
        return any(
            (isinstance(part, c_ast.ID) and part.name in self.volatile_names)
            or "volatile" in getattr(part, "quals", ())
            for part in walk(node)
        )

    def _is_lock(self, node: Node) -> bool:
        """An atomic loop that computes something compares with what it read, and not with 0."""
        if not self.volatile_names or called_name(node) not in _LOCKS:
            return False
        return not any(isinstance(part, c_ast.ID) for part in walk(arguments_of(node)[1]))

    def _statement_as_block(self, node: Node) -> Node:
        items: list[Node] = []
        for item in (new for old in node.block_items for new in self._statement(old)):
            if not (items and called_name(item) == called_name(items[-1]) == BARRIER):
                items.append(item)
        return block(*items)

    def _statement(self, node: Node) -> Iterator[Node]:
        if not self.matters(node):
            yield node
        elif isinstance(node, c_ast.Compound):
            yield self._statement_as_block(node)
        elif node in self.straightener.loops:
            node.stmt = self._statement_as_block(node.stmt)
            yield node
        elif isinstance(node, c_ast.If):
            before: list[Node] = []
            node.cond = self._hoisted(node.cond, before)
            node.iftrue, node.iffalse = [
                each and self._statement_as_block(each) for each in (node.iftrue, node.iffalse)
            ]
            yield from (*before, node)
        elif isinstance(node, c_ast.Decl):
            before = []
            node.init = self._hoisted(node.init, before)
            yield from (*before, node)
        elif node in self.typer.typed or isinstance(node, c_ast.Assignment):
            before = []
            rest = self._hoisted(node, before)
            yield from before
            if not isinstance(rest, c_ast.ID | c_ast.Constant):
                yield rest
        else:
            raise refuse_at(node, "this statement")

    def _hoisted(self, node: Node, before: list[Node]) -> Node:
        """What is left of an expression once its meetings have been added to `before`."""
        if not self.matters(node):
            return node
        if isinstance(node, c_ast.Compound | Verbatim):
            raise refuse_at(node, "a statement expression")
        if isinstance(node, c_ast.FuncCall):
            return self._call(node, before)
        if isinstance(node, c_ast.ExprList):
            before += (new for part in node.exprs[:-1] for new in self._statement(part))
            return self._hoisted(node.exprs[-1], before)
        if isinstance(node, c_ast.TernaryOp) or getattr(node, "op", "") in ("&&", "||"):
            return self._choice(node, before)
        if target_of(node):
            return self._change(node, before)
        if is_unary(node, "&", "sizeof"):
            self._with_hoisted_parts(node.expr, before)
            return node
        node = self._with_hoisted_parts(node, before)
        return self._between_barriers(node, before) if self._meets(node) else node

    def _with_hoisted_parts(self, node: Node, before: list[Node]) -> Node:
        if isinstance(node, c_ast.InitList | c_ast.ExprList):
            node.exprs = [self._hoisted(part, before) for part in node.exprs]
            return node
        for place, child in node.children():
            is_list = isinstance(node, c_ast.CompoundLiteral) and place == "init"
            if "[" not in place and place != "field":
                hoist = self._with_hoisted_parts if is_list else self._hoisted
                setattr(node, place, hoist(child, before))
        return node

    def _meets(self, node: Node) -> bool:
        return self._is_volatile(node) and not self.holds_lock

    def _kept(self, node: Node, before: list[Node], like: Node = None) -> Node:
        result = self.typer.type_of(like or node)
        if not isinstance(result, Number):
            raise refuse_at(node, "a value of this type")
        name = f"oclc_value{next(self.numbers)}"
        before.append(declaration(result.name, name, node))
        self.typer.typed[kept := c_ast.ID(name, node.coord)] = self.typer.typed[
            like or node
        ]._replace(space="private")
        return kept

    def _between_barriers(self, access: Node, before: list[Node]) -> Node:
        self.adds_meetings = True
        before.append(call(BARRIER))
        kept = self._kept(access, before)
        before.append(call(BARRIER))
        return kept

    def _change(self, node: Node, before: list[Node]) -> Node:
        is_assignment, target = isinstance(node, c_ast.Assignment), target_of(node)
        if is_assignment:
            node.rvalue = self._hoisted(node.rvalue, before)
        self._with_hoisted_parts(target, before)
        if not self._meets(target):
            return node
        if is_assignment and not isinstance(node.rvalue, c_ast.ID | c_ast.Constant):
            node.rvalue = self._kept(
                node.rvalue, before, node.rvalue if node.rvalue in self.typer.typed else target
            )
        return self._between_barriers(node, before)

    def _choice(self, node: Node, before: list[Node]) -> Node:
        """An operand that may not be evaluated has its meetings inside an `if`."""
        first, *others = node.children()
        condition = self._hoisted(first[1], before)
        setattr(node, first[0], condition)
        if not any(self.matters(operand) for _, operand in others):
            return node
        name, result = f"oclc_value{next(self.numbers)}", self.typer.type_of(node)
        is_kept = isinstance(result, Number)
        if is_kept:
            before.append(declaration(result.name, name))  # type: ignore[union-attr]
        elif getattr(result, "name", "") != "void":
            raise refuse_at(node, "a choice between such values")

        def branch(value: Node) -> Node:
            statements: list[Node] = []
            rest = self._hoisted(value, statements)
            return block(
                *statements, c_ast.Assignment("=", c_ast.ID(name), rest) if is_kept else rest
            )

        if isinstance(node, c_ast.TernaryOp):
            values = [node.iftrue, node.iffalse]
        else:
            settled = integer(int(node.op == "||"))
            values = [c_ast.BinaryOp("!=", node.right, integer(0)), settled]
            values = values[::-1] if node.op == "||" else values
        before.append(c_ast.If(condition, branch(values[0]), branch(values[1]), coord=node.coord))
        self.typer.typed[kept := c_ast.ID(name)] = self.typer.typed[node]
        return kept if is_kept else integer(0)

    def _call(self, node: Node, before: list[Node]) -> Node:
        name, callee = called_name(node), self.typer.definition_called_by(node)
        self.adds_meetings |= name in vocabulary.COLLECTIVES
        if node.args:
            self._with_hoisted_parts(node.args, before)
        if callee and self.matters(callee.body):
            return self._inlined(node, callee, before)
        if self._is_lock(node):
            self.holds_lock = True
        elif name in vocabulary.BARRIERS or name == "__syncwarp":
            self.holds_lock = False
            before.append(call(BARRIER))
            return integer(0)
        elif name in vocabulary.COLLECTIVES:
            return self._kept(node, before)
        return node

    def _inlined(self, function_call: Node, callee: Node, before: list[Node]) -> Node:
        if callee in self.inlining:
            raise refuse_at(function_call, "recursion")
        number = next(self.numbers)
        twin = self._own_copy(callee, f"_{number}")
        returned, result = twin.decl.type.type, ""
        if getattr(self.typer.type_of(function_call), "name", "") != "void":
            result = innermost(twin.decl).declname = f"oclc_result{number}"
            returned.quals = [word for word in returned.quals if word != "const"]
            before.append(c_ast.Decl(result, [], [], [], [], returned, None, None))
        parameters = parameters_of(twin)
        for parameter, argument in zip(parameters, arguments_of(function_call), strict=False):
            if isinstance(parameter.type, c_ast.ArrayDecl):
                parameter.type = c_ast.PtrDecl([], parameter.type.type)
            parameter.init = argument
        self.inlining.append(callee)
        body = self._statement_as_block(self.straightener.body_of(twin, result))
        self.inlining.pop()
        before.append(block(*parameters, body))
        self.typer.typed[kept := c_ast.ID(result)] = self.typer.typed[function_call]
        return kept if result else integer(0)


def volatile_names_in(nodes: list[Node]) -> set[str]:
    """With a mark of their own for casts, so that the set is empty only if nothing is volatile."""
    declared = [
        n
        for root in nodes
        for n in walk(root)
        if isinstance(n, c_ast.Decl | c_ast.Typename | c_ast.Typedef)
    ]
    names: set[str] = set()
    for node in declared:
        for part in walk(node.type):
            is_alias = names.intersection(getattr(part, "names", ()))
            if not isinstance(node.type, c_ast.FuncDecl | c_ast.Struct) and (
                is_alias or "volatile" in getattr(part, "quals", ())
            ):
                names.add(node.name or "(cast)")
    return names
