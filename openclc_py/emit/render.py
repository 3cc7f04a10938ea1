"""Fills in the templates."""

import os
from functools import cache

import jinja2

from openclc_py.runtime import cache as disk_cache


class _CompiledTemplates(jinja2.BytecodeCache):
    """Compiling a template takes longer than compiling a small kernel."""

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        bucket.bytecode_from_string(disk_cache.read("templates", bucket.key) or b"")

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        disk_cache.write("templates", bucket.key, bucket.bytecode_to_string())


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(os.path.join(os.path.dirname(__file__), "templates")),
        bytecode_cache=_CompiledTemplates(),
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)
