"""Writes the launch path out for one signature, so that a launch runs no loop over parameters.

For `scale(global float *x, float by)` the heart of it is:

    def scale(x, by):
        if x._tag not in accepted: return convert(config, scale, x, by)
        ...
        with device.lock:
            if memory.stream is stream:
                stream.end = True
                enqueue(queue, memory, packed_by, x._offset)
            else:
                stream.submit((memory,), enqueue, memory, packed_by, x._offset)

The first branch is `Stream.submit` where that has nothing to wait for.
"""

import re

from openclc_py.runtime.dtypes import SCALARS
from openclc_py.runtime.names import python_names
from openclc_py.runtime.table import (
    ARGUMENT_QUERY,
    FACTS,
    MAILBOX,
    VALUE_QUERY,
    Kernel,
    Variant,
    arguments_in,
)

_QUERIES = re.compile(
    rf"{ARGUMENT_QUERY.pattern}|argument\((?P<value>\d+)\)|\b(?P<fact>{'|'.join(FACTS)})\b"
    r"|\b(?P<function>min|max)\b"
)


def is_direct(kernel: Kernel) -> bool:
    """Whether its launch checks its own arguments. Others are rare, and converted each time."""
    is_plain = all(param.kind in ("global", "value") for param in kernel.passed)
    return is_plain and not any(param.within for param in kernel.params)


def launcher_source(kernel: Kernel) -> str:
    """Defines `_oc_bind(config)`, which gives the function that takes the arguments."""
    passed = kernel.passed_positions
    spellings = python_names([kernel.params[position].name for position in passed])
    names = {
        position: f"_oc_p{position}" for position, param in enumerate(kernel.params) if param.within
    }
    names = dict(sorted((names | dict(zip(passed, spellings, strict=True))).items()))
    kinds = {position: kernel.params[position].kind for position in range(len(kernel.params))}
    arrays = [position for position in names if kinds[position] == "global"]
    tracked = [position for position in names if kinds[position] in ("global", "constant", "image")]
    convert = f"return _oc_convert(_oc_config, _oc_launch, {', '.join(spellings)})"

    lines = []
    if is_direct(kernel) and arrays:
        checks = " and ".join(f"{names[p]}._tag in _oc_accepted{p}" for p in arrays)
        lines += [
            "try:",
            f"    _oc_ready = {checks}",
            "except _oc_Unready:",
            "    _oc_ready = False",
        ]
        lines += ["if not _oc_ready:", f"    {convert}"]
    by_value = [position for position in names if kinds[position] == "value"]
    for position in by_value:
        lines += _packing(position, names[position], kernel.params[position].type)
    lengths = {p: f"_oc_p{p}" for p, each in enumerate(kernel.params) if each.length_of}
    for position, name in lengths.items():
        array, axis = kernel.params[position].length_of
        lines.append(
            f"_oc_v{position} = _oc_plain{position}({name} := {names[array]}._shape[{axis}])"
        )
    fallback = f"_oc_m{tracked[0]}.device.default_stream" if tracked else "_oc_current_stream()"
    lines += [f"_oc_m{p} = {names[p]}._memory" for p in tracked]
    lines += [
        "if _oc_stream := _oc_config.stream:",
        "    _oc_stream = _oc_recorder_or(_oc_stream) if _oc_chosen() else _oc_stream",
        "else:",
        f"    _oc_stream = _oc_chosen() or {fallback}",
        "_oc_device = _oc_stream.device",
        "_oc_plan = _oc_config.plans.get(_oc_device) or _oc_make_plan(_oc_config, _oc_device)",
    ]
    stored = {
        p: f"_oc_p{p}"
        for p, each in enumerate(kernel.params)
        if each.is_implied and each.kind != "local"
    }
    for position, name in stored.items():
        if kernel.params[position].name == MAILBOX:
            lines.append(f"_oc_m{position} = _oc_stream.mailbox or _oc_open_mailbox(_oc_stream)")
        else:
            lines.append(f"{name} = _oc_storage({kernel.params[position].type!r}, _oc_device)")
            lines.append(f"_oc_m{position} = {name}._memory")
    lines += _choice(kernel, names | stored | lengths)
    lines += _demands(kernel, names | lengths)
    retry = f"return _oc_launch({', '.join(names.values())})"
    lines += [
        "if not (_oc_enqueue := _oc_step.enqueue):",
        "    _oc_build(_oc_plan, _oc_step)",
        f"    {retry}",
    ]
    checks_of_local, arguments = _arguments(kernel, names)
    lines += checks_of_local
    lines += _submission(kernel, [*tracked, *stored], ", ".join(arguments), retry)

    body = "".join(f"        {line}\n" for line in lines)
    source = f"def _oc_bind(_oc_config):\n    def _oc_launch({', '.join(names.values())}):\n{body}"
    if is_direct(kernel):
        return f"{source}    return _oc_launch\n"
    checked = f"    def _oc_checked({', '.join(spellings)}):\n        {convert}\n"
    return f"{source}{checked}    return _oc_checked\n"


def planner_source(kernel: Kernel) -> str:
    """Defines `_oc_options(...)`: what each variant makes of a launch's shape, or `None`.

    That is its size, its block and its hidden values, or a function of `argument` that gives them.
    """
    lines = [f"def _oc_options({', '.join(FACTS)}):", "    options = []"]
    known: dict[object, str] = {}
    for variant in kernel.variants:
        guard = " and ".join(f"({each})" for each in variant.guards if not _asks_arguments(each))
        hidden = "".join(f"{each}, " for each in variant.hidden if not ARGUMENT_QUERY.search(each))
        size = "".join(f"{each}, " for each in variant.size)
        sides = zip("xyz", variant.block, strict=False)
        result = (
            f"(({size}), ({''.join(f'(new_{a} := {side}), ' for a, side in sides)}), ({hidden}))"
        )
        result = "lambda argument: " * bool(_shaping_arguments(variant)) + result
        # Variants often differ only in what they ask of the arguments.
        if (name := known.get((guard, result))) is None:
            name = known[guard, result] = f"option{len(known)}"
            lines.append(f"    {name} = ({result}) if {guard or True} else None")
        lines.append(f"    options.append({name})")
    return "\n".join([*lines, "    return options\n"])


def _asks_arguments(expression: str) -> bool:
    return bool(ARGUMENT_QUERY.search(expression) or VALUE_QUERY.search(expression))


def _shaping_arguments(variant: Variant) -> list[int]:
    return arguments_in(variant.size + variant.hidden)


def _inlined(expression: str, kernel: Kernel, names: dict[int, str]) -> str:
    def inline(query: re.Match[str]) -> str:
        if query["fact"]:
            return f"_oc_step.facts[{FACTS.index(query['fact'])}]"
        if query["function"]:
            # A parameter may have that name.
            return f"_oc_{query['function']}"
        if query["value"]:
            return f"_oc_int({names[int(query['value'])]})"
        if query[1] == "before":
            return "0"
        if kernel.params[int(query[2])].kind == "local":
            return _local_bytes(int(query[2]), names)
        first = names[int(query[2])]
        if query[1] != "apart":
            return f"{first}._offset" if query[1] == "offset" else f"{first}._bytes"
        second = names[int(query[3])]
        test = f"{first}._end <= {second}._start or {second}._end <= {first}._start"
        if any(kernel.params[int(position)].reach for position in query.group(2, 3)):
            in_parts = (
                f"_oc_in_parts(_oc_config, _oc_step, {query[2]}, {query[3]}, {_given(names)})"
            )
            test += f" or ({first}._start != {second}._start and {in_parts})"
        return f"({test})"

    return _QUERIES.sub(inline, expression)


def _given(names: dict[int, str]) -> str:
    return f"{{{', '.join(f'{position}: {name}' for position, name in names.items())}}}"


def _local_bytes(position: int, names: dict[int, str]) -> str:
    return f"{names[position]}.bytes" if position in names else "_oc_config.local_bytes"


def _demands(kernel: Kernel, names: dict[int, str]) -> list[str]:
    """A step remembers the least size of each array, by the integers that it depends on."""
    if not kernel.demands:
        return []
    queries = kernel.demand_queries
    inputs = {
        p: f"_oc_int({names[p]})" if f"argument({p})" in queries else f"_oc_v{p}"
        for p in sorted({*queries.values()})
    }
    key = ", ".join(f"_oc_v{position}" for position in inputs)
    values = "".join(f", {each}" for each in inputs.values())
    positions = sorted({demand.position for demand in kernel.demands})
    least = f"_oc_step.least_bytes.get(({key})) or _oc_least(_oc_step, ({key}){values})"
    return [
        f"{''.join(f'_oc_n{position}, ' for position in positions)}= {least}",
        f"if {' or '.join(f'{names[p]}._bytes < _oc_n{p}' for p in positions)}:",
        f"    _oc_refuse(_oc_config, _oc_step, {_given(names | inputs)})",
    ]


def _choice(kernel: Kernel, names: dict[int, str]) -> list[str]:
    choices = []
    for index, variant in enumerate(kernel.variants):
        guards = [f"({each})" for each in variant.guards if _asks_arguments(each)]
        if shaping := _shaping_arguments(variant):
            values = "".join(f"({position}, argument({position})), " for position in shaping)
            guards.append(f"(_oc_step := _oc_step.shaped_by(({values})))")
        inlined = (_inlined(each, kernel, names) for each in guards)
        choices.append(" and ".join([f"(_oc_step := _oc_plan[{index}])", *inlined]))
    return [f"if not ({' or '.join(choices)}):", "    return None"]


def _packing(position: int, name: str, type_name: str) -> list[str]:
    value, checked = f"_oc_v{position}", f"_oc_pack{position}({name})"
    if type_name not in SCALARS:
        return [f"{value} = {checked}"]
    usual = "float" if SCALARS[type_name].kind == "f" else "int"
    return [
        "try:",
        f"    {value} = _oc_plain{position}({name}) if _oc_type({name}) is {usual} else None",
        "except _oc_Unready:",
        f"    {value} = None",
        f"{value} = {value} or {checked}",
    ]


def _arguments(kernel: Kernel, names: dict[int, str]) -> tuple[list[str], list[str]]:
    """The lines that check them, and what the back end gets."""

    def spelled(position: int, kind: str) -> str:
        if kind == "local":
            return _local_bytes(position, names)
        if kind == "sampler":
            return f"_oc_device.driver_api.sampler(*{names[position]}.settings)"
        return f"_oc_v{position}" if kind == "value" else f"_oc_m{position}"

    values = [spelled(position, param.kind) for position, param in enumerate(kernel.params)]
    sizes = [value for value, p in zip(values, kernel.params, strict=True) if p.kind == "local"]
    # Every variant has the same hidden values that depend on arguments, and has them first.
    hidden = filter(ARGUMENT_QUERY.search, kernel.variants[0].hidden)
    values += [_inlined(each, kernel, names) for each in hidden]
    return [f"_oc_check_local(_oc_step, {' + '.join(sizes)})"] * bool(sizes), values


def _submission(kernel: Kernel, tracked: list[int], arguments: str, retry: str) -> list[str]:
    memories = [f"_oc_m{position}" for position in tracked]
    mailboxes = [f"_oc_m{p}" for p in tracked if kernel.params[p].name == MAILBOX]
    last_users = [f"{memory}.stream" for memory in memories if memory not in mailboxes]
    is_ordered = " is ".join([*last_users, "_oc_stream"])
    is_ordered += "".join(f" and {mailbox} in _oc_stream.unread" for mailbox in mailboxes)
    listed = "".join(f"{memory}, " for memory in memories)
    return [
        "_oc_stream.left_in_lap = _oc_left = _oc_stream.left_in_lap - 1",
        "if _oc_left < 0:",
        "    _oc_stream.end_lap()",
        "try:",
        "    with _oc_device.lock:",
        f"        if {is_ordered if memories else False}:",
        "            _oc_stream.end = True",
        f"            _oc_enqueue(_oc_stream._queue, {arguments})",
        "        else:",
        f"            _oc_stream.submit(({listed}), _oc_enqueue, {arguments})",
        "    return None",
        "except _oc_Refused as _oc_error:",
        "    _oc_refused(_oc_plan, _oc_step, _oc_error)",
        retry,
    ]
