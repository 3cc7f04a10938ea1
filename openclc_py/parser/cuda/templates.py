"""The parameters and arguments of a kernel's template, as the host's C++ can spell them."""

from contextlib import suppress

from clang.cindex import CursorKind, TemplateArgumentKind

from openclc_py.parser import cursors
from openclc_py.parser.cuda.types import Unsupported, is_pointer, scalar_name
from openclc_py.parser.cursors import Cursor

_TEMPLATE_PARAMETERS = {
    CursorKind.TEMPLATE_TYPE_PARAMETER: "oclc_type<{}>",
    CursorKind.TEMPLATE_NON_TYPE_PARAMETER: "oclc_number<(long long)({})>",
}
_ADDRESS = "oclc_address<decltype({0}), {0}>"


def key_of(template: Cursor, arguments: list[str] | None) -> tuple[str, ...]:
    """A parameter with no name cannot be used, and so makes no other kernel."""
    parameters = template_parameters(template)
    key = []
    for parameter, argument in zip(
        parameters, arguments or [p.spelling for p in parameters], strict=False
    ):
        if parameter.spelling and (parameter.kind not in _TEMPLATE_PARAMETERS or not argument):
            raise Unsupported("a kernel's template argument that is no type, integer or function")
        if "(lambda at " in argument:
            raise Unsupported("a lambda from host code")
        if parameter.spelling:
            is_address = parameter.kind == CursorKind.TEMPLATE_NON_TYPE_PARAMETER and is_pointer(
                parameter.type
            )
            key.append(
                (_ADDRESS if is_address else _TEMPLATE_PARAMETERS[parameter.kind]).format(argument)
            )
    return tuple(key)


def template_parameters(template: Cursor) -> list[Cursor]:
    children = template.get_children() if template else ()
    return [child for child in children if child.kind.name.endswith("_PARAMETER")]


def template_arguments(function: Cursor) -> list[str]:
    arguments = []
    for index in range(function.get_num_template_arguments()):
        kind, spelling = None, ""
        with suppress(ValueError):
            kind = function.get_template_argument_kind(index)
        if kind == TemplateArgumentKind.TYPE:
            spelling = function.get_template_argument_type(index).get_canonical().spelling
        elif kind == TemplateArgumentKind.INTEGRAL:
            spelling = _integer_argument(function, index)
        elif kind == TemplateArgumentKind.DECLARATION:
            spelling = "&" + _printed_argument(function, index).lstrip("&")
        arguments.append(spelling.replace("(anonymous namespace)::", ""))
    return arguments


def _printed_argument(function: Cursor, index: int) -> str:
    """libclang gives an argument that names a function in no other way."""
    arguments, depth = [""], 0
    for character in cursors.printed(function).partition(f"{function.spelling}<")[2]:
        depth += (character in "<(") - (character in ">)")
        if depth < 0:
            break
        if character == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += character
    return arguments[index].strip()


def _integer_argument(function: Cursor, index: int) -> str:
    """libclang extends the sign of any value, so that `true` is -1."""
    name = scalar_name(template_parameters(function.specialized_template)[index].type)
    if name == "bool" or (name.startswith("u") and name != "ulong"):
        return str(function.get_template_argument_unsigned_value(index))
    return str(function.get_template_argument_value(index))
