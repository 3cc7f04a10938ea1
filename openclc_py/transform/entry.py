"""A kernel's entry point, and the argument convention that every launch follows.

    kernel void k(global float *x)
    kernel void k(global float *x_base, k_launch launch)
    {
        global float *x = (global void *)((global char *)x_base + launch.x_offset);

A pointer argument is an allocation and an offset in bytes. The offsets, and any other values that
a variant needs from its launch, are in one hidden parameter, since drivers charge for each. A
pointer in a struct argument is passed apart, so host and device need not share addresses.
"""

from typing import NamedTuple

from pycparser import c_ast

from openclc_py.parser.nodes import (
    Node,
    Verbatim,
    clone,
    declaration,
    parameters_of,
    rename,
)
from openclc_py.runtime.table import MAILBOX, Param

ON_GPU, ON_CPU, ON_POCL = "gpu", "gpu == 0", "pocl"
ON_NVIDIA, ELSEWHERE = "nvidia", "nvidia == 0"
WIDTH_HINT = "OCLC_WIDTH_HINT"
"""A macro for an attribute that SPIR-V cannot carry."""


class Entry(NamedTuple):
    """A variant in the making. Rewrites return a changed copy, and never change shared nodes."""

    head: Node
    prologue: list[Node]
    """Gives the user's parameters their values."""
    body: list[Node]
    rewrites: tuple[str, ...] = ()
    hidden: tuple[tuple[str, str], ...] = ()
    """Each hidden value's name, and the expression that gives its value."""
    guards: tuple[str, ...] = ()
    apart: frozenset[tuple[int, int]] = frozenset()
    """The positions of pointer arguments that must not overlap."""
    size: tuple[str, ...] = ()
    block: tuple[str, ...] = ()
    has_lanes: bool = False
    """Whether a work-item does the work of several."""
    pocl_options: str = ""
    helpers: tuple[str, ...] = ()
    """Functions that no other kernel calls."""

    @property
    def name(self) -> str:
        return "+".join(self.rewrites) or "as-written"

    def nodes(self, name: str) -> list[Node]:
        """The kernel, after the type of its hidden parameter if it has one."""
        head = clone(self.head)
        rename(head, name)
        function = c_ast.FuncDef(head, None, c_ast.Compound([*self.prologue, *self.body]))
        if not self.hidden:
            return [function]
        hidden_type = f"{name}_launch"
        head.type.args = c_ast.ParamList(
            [*parameters_of(function), declaration(hidden_type, "oclc_launch")]
        )
        members = ", ".join(member for member, _ in self.hidden)
        return [Verbatim(f"typedef struct {{ ulong {members}; }} {hidden_type};"), function]


def make_entry(kernel: Node, params: tuple[Param, ...], *, is_cpp: bool) -> Entry:
    head = clone(kernel.decl)
    declared = parameters_of(c_ast.FuncDef(head, None, None))
    hidden, prologue = [], []
    for position in sorted({param.within[0] for param in params if param.within}):
        prologue.append(_pass_as_bytes(head, position, params[position]))
    for position, param in enumerate(params):
        if param.name == MAILBOX:
            mailbox = declaration(f"global {param.type} *", MAILBOX)
            head.type.args = c_ast.ParamList(
                [*parameters_of(c_ast.FuncDef(head, None, None)), mailbox]
            )
        if param.kind not in ("global", "constant") or param.is_implied:
            continue
        if param.within:
            base, offset = f"oclc_pointer{position}", f"offset{position}"
            head.type.args.params.append(declaration("global char *", base))
        else:
            base, offset = f"oclc_{param.name}_base", f"{param.name}_offset"
        pointer = f"decltype({base})" if is_cpp and not param.within else f"{param.kind} void *"
        address = f"({pointer})(({param.kind} char *){base} + oclc_launch.{offset})"
        if param.within:
            prologue.append(Verbatim(f"{param.name} = {address};"))
        else:
            prologue.append(_move_into_body(declared[position], base, address))
        hidden.append((offset, f"offset({position})"))
    return Entry(head, prologue, [*(kernel.body.block_items or ())], hidden=tuple(hidden))


def bytes_type(param: Param) -> str:
    """A type of the size and alignment of a struct that has pointers, which a driver may refuse."""
    return f"oclc_bytes{param.size}_{param.alignment}"


def bytes_definition(param: Param) -> str:
    member = f"uchar bytes[{param.size}] __attribute__((aligned({param.alignment})));"
    return f"typedef struct {{ {member} }} {bytes_type(param)};\n"


def _pass_as_bytes(head: Node, position: int, param: Param) -> Node:
    raw = f"oclc_{param.name}_bytes"
    head.type.args.params[position] = declaration(bytes_type(param), raw)
    both, name = f"union {{ {bytes_type(param)} bytes; {param.type} value; }}", param.name
    return Verbatim(f"{both} oclc_{name} = {{ {raw} }}; {param.type} {name} = oclc_{name}.value;")


def _move_into_body(param: Node, new_name: str, value: str) -> Node:
    """Rename a parameter, and declare a variable in its place. It may be `const`."""
    if isinstance(param.type, c_ast.ArrayDecl):
        qualifiers = [word for word in param.type.dim_quals if word != "static"]
        param.type = c_ast.PtrDecl(qualifiers, param.type.type)
    variable = clone(param)
    variable.init = c_ast.ID(value)
    rename(param, new_name)
    return variable
