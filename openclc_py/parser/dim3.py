"""Pads C's initialisers for `dim3`, whose omitted members would be zero and make an empty launch.

dim3 a = { 32 }, b;          dim3 a = { 32, 1, 1 }, b = { 1, 1, 1 };
dim3(8, 8)                   (dim3){ 8, 8, 1 }
"""

from collections.abc import Iterator
from typing import NamedTuple

from openclc_py.parser import vocabulary
from openclc_py.parser.tokens import CLOSERS, Edit, Token, closing, comma_separated, outermost


class _Member(NamedTuple):
    name: str
    members: "list[_Member] | None"
    """Of its type, if that is `dim3` or holds one."""
    array_depth: int = 0


_DIM3 = [_Member(axis, None) for axis in "xyz"]


class Dim3Padder:
    """Takes a file's declarations in order, and learns the types that hold a `dim3`."""

    def __init__(self) -> None:
        self.types = {"dim3": _DIM3}
        self.words = {"dim3"}

    def edits(self, tokens: list[Token]) -> Iterator[Edit]:
        self.tokens = tokens
        holds_variables, index = [True], 0
        while index < len(tokens) - 2:
            members, end = self._type_at(index)
            before = {each.text for each in tokens[max(index - 2, 0) : index]}
            after = [each.text for each in tokens[end : end + 2]]
            if members is None:
                if tokens[index].text in CLOSERS:
                    is_block = tokens[index].text == "{" and not vocabulary.TAG_WORDS & before
                    holds_variables.append(is_block or tokens[index - 1].text == "for")
                elif tokens[index].text in CLOSERS.values():
                    holds_variables.pop()
            elif "typedef" in before:
                for member, _ in self._declarators(end, members):
                    if member.members and not member.array_depth:
                        self._learn(member.name, members)
            elif after == [")", "{"]:
                yield from self._pad(end + 1, members, 0)
            elif members is _DIM3 and after[:1] == ["("] and after[1:] != ["*"]:
                yield Edit.of(tokens[index], "(dim3)")
                yield Edit.of(tokens[end], "{")
                yield from self._pad(end, members, 0)
                yield Edit.of(tokens[closing(tokens, end)], "}")
            elif holds_variables[-1] and "extern" not in before:
                yield from self._pad_variables(end, members)
            index = end

    def _learn(self, name: str, members: list[_Member]) -> None:
        self.types[name] = members
        self.words.add(name.removeprefix("struct "))

    def _type_at(self, index: int) -> tuple[list[_Member] | None, int]:
        """The members of a type that holds a `dim3`, if one starts here, and where it ends."""
        tokens = self.tokens
        if tokens[index].text != "struct":
            return self.types.get(tokens[index].text), index + 1
        tag = f"struct {tokens[index + 1].text}"
        brace = index + 1 if tokens[index + 1].text == "{" else index + 2
        if tokens[brace].text != "{":
            return self.types.get(tag), index + (2 if tag in self.types else 1)
        members, start, end = [], brace + 1, closing(tokens, brace)
        for stop in (i for i in outermost(tokens, start, end) if tokens[i].text == ";"):
            while tokens[start].text in vocabulary.C_QUALIFIERS:
                start += 1
            inner, after_type = self._type_at(start)
            members += [member for member, _ in self._declarators(after_type, inner)]
            start = stop + 1
        if not any(member.members for member in members):
            return None, index + 1
        self._learn(tag, members)
        return members, end + 1

    def _declarators(
        self, start: int, members: list[_Member] | None
    ) -> Iterator[tuple[_Member, list[int]]]:
        """Each with the indices of its `=` and what follows that, and then of its end."""
        tokens = self.tokens
        ends = (
            i for i in outermost(tokens, start, len(tokens)) if tokens[i].text in (";", ")", "}")
        )
        end = next(ends, None)
        for part in comma_separated(tokens, start, end) if end and tokens[end].text == ";" else ():
            indices = list(outermost(tokens, part.start, part.stop))
            texts = [tokens[i].text for i in indices]
            head = texts[: texts.index("=")] if "=" in texts else texts
            name = next((text for text in head[::-1] if text.isidentifier()), "")
            is_object = bool(name) and not {"*", "(", "{"} & set(head)
            member = _Member(name, members if is_object else None, head.count("["))
            yield member, [*indices[len(head) :], part.stop]

    def _pad_variables(self, start: int, members: list[_Member]) -> Iterator[Edit]:
        for variable, rest in self._declarators(start, members):
            if variable.members is _DIM3 and len(rest) == 1 and not variable.array_depth:
                yield Edit.before(self.tokens[rest[0]], " = { 1, 1, 1 }")
            elif variable.members and len(rest) == 3 and self.tokens[rest[1]].text == "{":
                yield from self._pad(rest[1], members, variable.array_depth)

    def _pad(self, opener: int, members: list[_Member], array_depth: int) -> Iterator[Edit]:
        tokens, end = self.tokens, closing(self.tokens, opener)
        names, given, position = [member.name for member in members], set(), 0
        for item in filter(None, comma_separated(tokens, opener + 1, end)):
            *designator, last = outermost(tokens, item.start, item.stop)
            if tokens[item.start].text == "." and tokens[item.start + 1].text in names:
                position = names.index(tokens[item.start + 1].text)
            is_list = tokens[last].text == "{" and (not designator or tokens[last - 1].text == "=")
            if is_list and array_depth:
                yield from self._pad(last, members, array_depth - 1)
            elif is_list and position < len(members) and (inner := members[position].members):
                yield from self._pad(last, inner, members[position].array_depth)
            given.add(position)
            position += 1
        missing = [f".{name} = 1" for index, name in enumerate(names) if index not in given]
        if members is _DIM3 and not array_depth and missing:
            comma = "" if tokens[end - 1].text in (",", "{", "(") else ", "
            yield Edit.before(tokens[end], comma + ", ".join(missing))
