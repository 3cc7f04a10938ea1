"""Takes a kernel to the form that the analyses expect, which computes the same."""

from openclc_py.parser.nodes import Node
from openclc_py.transform.optimizer.facts import Facts
from openclc_py.transform.optimizer.inlining import inline_helpers
from openclc_py.transform.optimizer.item import LAUNCHED, Item
from openclc_py.transform.optimizer.single_values import split_variables
from openclc_py.transform.optimizer.structure import refuse_unstructured, structured
from openclc_py.transform.optimizer.workshop import Workshop


def normal_form(kernel: Node, workshop: Workshop) -> Item:
    refuse_unstructured(kernel.body)
    function = workshop.own_copy(kernel, is_helper=False)
    function.body = structured(function.body, workshop.hints)
    inline_helpers(function, workshop)
    split_variables(function, workshop)
    return Item(Facts(function, workshop), LAUNCHED)
