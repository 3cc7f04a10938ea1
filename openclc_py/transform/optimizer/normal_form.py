"""Takes a kernel to the form that the analyses expect, which computes the same."""

from pycparser import c_ast

from openclc_py.parser.nodes import Node, declaration, parameters_of, walk
from openclc_py.runtime.table import Param
from openclc_py.transform.optimizer.facts import Facts, text_of
from openclc_py.transform.optimizer.inlining import inline_helpers
from openclc_py.transform.optimizer.invariants import hoist_declarations
from openclc_py.transform.optimizer.item import LAUNCHED, Item
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.single_values import split_variables
from openclc_py.transform.optimizer.structure import refuse_unstructured, structured
from openclc_py.transform.optimizer.workshop import Workshop, replace

_MOST_NODES = 4000


def normal_form(kernel: Node, params: tuple[Param, ...], workshop: Workshop) -> Item:
    if sum(1 for _ in walk(kernel.body)) > _MOST_NODES:
        raise Obstacle("it is too long")
    refuse_unstructured(kernel.body)
    function = workshop.own_copy(kernel, is_helper=False)
    function.body = structured(function.body, workshop.hints)
    inline_helpers(function, workshop)
    split_variables(function, workshop)
    _name_inner_pointers(function, params, workshop)
    item = Item(Facts(function, workshop), LAUNCHED)
    return item.changed() if hoist_declarations(item.facts) else item


def _name_inner_pointers(function: Node, params: tuple[Param, ...], workshop: Workshop) -> None:
    """A pointer in a struct argument becomes a parameter, whose name is such as `matrix.values`."""
    inner = [param for param in params if param.within]
    if not inner:
        return
    for param in inner:
        variable = declaration(param.type, param.name)
        if param.type.startswith("struct "):
            variable.type.type = c_ast.Struct(param.type.removeprefix("struct "), None)
        variable.type.quals.append(param.kind)
        variable.type = c_ast.PtrDecl([], variable.type)
        function.decl.type.args.params.append(variable)
    workshop.typer.add(function)
    declared = {p.name: workshop.typer.symbols[p].typed.type for p in parameters_of(function)}
    members = (node for node in walk(function.body) if isinstance(node, c_ast.StructRef))
    named = [n for n in members if declared.get(text_of(n)) == workshop.typer.type_of(n)]
    replace(function.body, {node: c_ast.ID(text_of(node), node.coord) for node in named})
