"""A `.pycl` file's C functions, as its Python sees them."""

from collections.abc import Mapping
from typing import NoReturn

from openclc_py.runtime import table


class Helper:
    def __init__(self, described: table.Helper, structs: Mapping[str, table.Struct]) -> None:
        self.described = described
        self.structs = structs

    def __repr__(self) -> str:
        return f"<C function {self.described.name}>"

    def __call__(self, *arguments: object) -> NoReturn:
        raise TypeError(f"{self.described.name} is device code, which only a kernel can call")
