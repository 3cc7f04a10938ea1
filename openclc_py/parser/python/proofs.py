"""Works out what a launch proves about a kernel's integers.

    if i < len(x): x[i + 1]         i is from 0 to min(size_x, len(x)) - 1, and so on

The answers depend on the launch's sizes, shapes and integer arguments. So the analysis is written
out as a Python function of those, which a launch with new values runs. Each claim that holds saves
a check, a correction for negative numbers, or the upper half of a 64-bit integer.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import reduce
from itertools import takewhile
from typing import Any, NamedTuple

from openclc_py.parser.python import code, intervals, reals
from openclc_py.parser.python.code import Assign, Block, Const, Expr, If, Jump, Loop, Op, Var
from openclc_py.parser.python.intervals import Interval
from openclc_py.parser.python.lowering import Lowered
from openclc_py.parser.python.scalars import Scalar

_RULES = {
    "+": "add", "-": "subtract", "*": "multiply", code.NEGATE: "negate", "abs": "absolute",
    "//": "divide", "%": "modulo", "<<": "shift_left", ">>": "shift_right", "&": "bit_and",
    "|": "bit_mix", "^": "bit_mix", "min": "least", "max": "greatest", code.CAST: "",
}  # fmt: skip
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_NARROWED = {"<": "below({}, {}, 1)", "<=": "below({}, {}, 0)", ">": "above({}, {}, 1)"}
_NARROWED |= {">=": "above({}, {}, 0)", "==": "meet({}, {})", "!=": "apart({}, {})"}
_ALWAYS = {"<": "{0}[1] < {1}[0]", "<=": "{0}[1] <= {1}[0]", ">": "{0}[0] > {1}[1]"}
_ALWAYS |= {">=": "{0}[0] >= {1}[1]", "==": "{0} == {1} == {0}[::-1]"}
_ALWAYS |= {"!=": "({0}[1] < {1}[0] or {0}[0] > {1}[1])"}
_INT32 = str((-(1 << 31), (1 << 31) - 1))
_ANY_REAL = "reals.ANY"
_DEEPEST = 10


class Claim(Enum):
    HOLDS = auto()
    """Of a condition that is usually true."""
    NARROW = auto()
    """It fits 32 bits."""
    EXACT = auto()
    """It does not overflow."""
    POSITIVE = auto()
    """Of a division: C's gives Python's result."""


Claims = frozenset[tuple[Expr, Claim]]


@dataclass(eq=False)
class _Term:
    """A value. Two that are worked out alike are one object, so a test of one bounds the other."""

    own: str
    """Its interval, or the function that gives that from its operands'."""
    operands: tuple["_Term", ...] = ()
    limits: str = ""
    depth: int = 0
    varies: bool = True
    """Whether it may have several values in one launch."""


@dataclass
class _State:
    terms: dict[Var, _Term]
    known: dict[_Term, str]
    """What the tests on the way here have shown."""
    found: dict[_Term, str] = field(default_factory=dict)

    def copy(self) -> "_State":
        return _State(dict(self.terms), dict(self.known))


class _OpenLoop(NamedTuple):
    entry: _State
    trips: str
    """Their interval, if it has a counter."""
    assigned: list[Var]
    exits: dict[str, list[_State]]


class Prover:
    def __init__(self, lowered: Lowered) -> None:
        params = [variable for variable, _ in lowered.params if code.is_integer(variable)]
        self.inputs = [*params, *(each.variable for each in lowered.lengths)]
        self._lines: list[str] = []
        self._indent = 1
        self._names: dict[str, str] = {}
        self._terms: dict[object, _Term] = {}
        self._tests: dict[tuple[Expr, Claim], dict[str, None]] = {}
        self._loops: list[_OpenLoop] = []
        state = _State({}, {})
        for index, variable in enumerate(self.inputs):
            state.terms[variable] = _Term(f"inputs[{index}]", varies=False)
            self._claim_narrow(variable, f"inputs[{index}]")
        self._block(lowered.body, state)
        self._distinct = [*dict.fromkeys(test for tests in self._tests.values() for test in tests)]
        result = f"    return ({''.join(f'{test}, ' for test in self._distinct)})"
        scope: dict[str, Any] = {**vars(intervals), "reals": reals}
        exec("\n".join(["def prove(queries, inputs):", *self._lines, result]), scope)
        self.prove: Callable[[list[list[Interval]], list[Interval]], tuple[bool, ...]] = scope[
            "prove"
        ]
        """Takes the intervals of `code.QUERIES` along each axis, and those of `inputs`."""

    def claims(self, answers: tuple[bool, ...]) -> Claims:
        true = {test for test, answer in zip(self._distinct, answers, strict=True) if answer}
        return frozenset(claim for claim, tests in self._tests.items() if tests.keys() <= true)

    def _emit(self, line: str) -> None:
        self._lines.append("    " * self._indent + line)

    def _named(self, text: str) -> str:
        """Every line runs, whatever the kernel's branches do, so any later line can use it."""
        if text not in self._names:
            self._names[text] = f"r{len(self._lines)}"
            self._emit(f"{self._names[text]} = {text}")
        return self._names[text]

    def _claim(self, node: Expr, claim: Claim, test: str) -> None:
        self._tests.setdefault((node, claim), {})[test] = None

    def _claim_narrow(self, node: Expr, interval: str) -> None:
        if node.type.limits[1] == (1 << 63) - 1:
            self._claim(node, Claim.NARROW, f"is_within({interval}, {_INT32})")

    def _unwrapped(self, term: _Term, state: _State) -> str:
        listed = ", ".join(self._interval(each, state) for each in term.operands)
        return self._named(f"{term.own}({listed})") if term.own else listed

    def _interval(self, term: _Term, state: _State) -> str:
        if not term.operands:
            return state.known.get(term, term.own)
        if term not in state.found:
            own = self._named(f"wrapped({self._unwrapped(term, state)}, {term.limits})")
            known = state.known.get(term)
            state.found[term] = self._named(f"meet({own}, {known})") if known else own
        return state.found[term]

    def _term(self, node: Expr, state: _State) -> _Term:
        """Also notes the claims about it."""
        if code.is_real(node):
            return self._real(node, state)
        is_tracked = isinstance(node.type, Scalar) and node.type.kind in "biu"
        limits = str(node.type.limits) if is_tracked else "(0, 0)"
        if isinstance(node, Var):
            return state.terms.setdefault(node.storage, _Term(limits))
        if isinstance(node, Const):
            point = str((int(node.value),) * 2) if is_tracked else limits
            return self._terms.setdefault(point, _Term(point, varies=False))
        term = self._operation(node, state, limits) if isinstance(node, Op) else None
        if term is None:
            for operand in code.operands_of(node):
                self._term(operand, state)
            term = _Term(limits)
        if isinstance(node, Op) and code.is_integer(node):
            self._claim_narrow(node, self._interval(term, state))
        return term

    def _real(self, node: Expr, state: _State) -> _Term:
        """No test narrows it, so its bounds are worked out at once."""
        if isinstance(node, Var):
            return state.terms.setdefault(node.storage, _Term(_ANY_REAL))
        if isinstance(node, Const):
            bounds = reals.widened(node.value, node.value, node.type.bits)
            return _Term(_ANY_REAL if bounds == reals.ANY else str(bounds))
        if isinstance(node, Op) and node.name == code.SELECT:
            return self._either(node, state)
        given = [self._interval(self._term(each, state), state) for each in code.operands_of(node)]
        if not isinstance(node, Op) or node.name not in reals.RULES or _ANY_REAL in given:
            return _Term(_ANY_REAL)
        listed = ", ".join(given)
        return _Term(self._named(f"reals.result({node.name!r}, {node.type.bits}, {listed})"))

    def _truncated(self, cast: Op, state: _State, limits: str) -> _Term:
        bounds = self._term(cast.operands[0], state).own
        if bounds == _ANY_REAL:
            return _Term(limits)
        self._claim(cast, Claim.EXACT, f"is_within({bounds}, {limits})")
        return _Term(self._named(f"reals.truncated({bounds}, {limits})"))

    def _either(self, choice: Op, state: _State) -> _Term:
        arms = zip(choice.operands[1:], self._split(choice.operands[0], state), strict=True)
        return _Term(self._hull(self._interval(self._term(arm, own), own) for arm, own in arms))

    def _operation(self, node: Op, state: _State, limits: str) -> _Term | None:
        if node.name in ("&&", "||", code.USUALLY):
            self._split(node, state)
            return _Term(limits)
        if node.name == code.SELECT:
            return self._either(node, state)
        if node.name in code.QUERIES:
            axis = getattr(node.operands[0], "value", 0)
            own = f"queries[{axis}][{code.QUERIES.index(node.name)}]"
            return self._terms.setdefault(own, _Term(own))
        if node.name not in _RULES or not code.is_integer(node):
            return None
        if code.is_real(node.operands[0]):
            return self._truncated(node, state, limits)
        operands = tuple(self._term(each, state) for each in node.operands)
        if node.name == code.CAST and node.type.holds(node.operands[0].type):
            return operands[0]
        depth, varies = (
            1 + max(each.depth for each in operands),
            any(each.varies for each in operands),
        )
        made = _Term(_RULES[node.name], operands, limits, depth, varies)
        term = self._terms.setdefault((node.name, operands, limits), made)
        if node.name in ("//", "%"):
            first, second = (self._interval(each, state) for each in operands)
            self._claim(node, Claim.POSITIVE, f"{first}[0] >= 0 < {second}[0]")
        elif node.name in ("+", "-", "*", code.NEGATE):
            self._claim(node, Claim.EXACT, f"is_within({self._unwrapped(term, state)}, {limits})")
        return term

    def _split(self, node: Expr, state: _State) -> tuple[_State, _State]:
        """The states in which a condition is true, and false."""
        name, operands = getattr(node, "name", "") * isinstance(node, Op), code.operands_of(node)
        if name == "!":
            return self._split(operands[0], state)[::-1]
        if name == code.CAST and operands[0].type.kind == "b":
            return self._split(operands[0], state)
        if name == code.SELECT and node.type.kind == "b":
            test, *arms = operands
            ends = zip(arms, self._split(test, state), strict=True)
            ways = [(arm, self._split(arm, own)) for arm, own in ends]
            true, false = (
                [
                    own[not truth]
                    for arm, own in ways
                    if not isinstance(arm, Const) or bool(arm.value) == truth
                ]
                for truth in (True, False)
            )
            return self._joined(true or [state]), self._joined(false or [state])
        if name in ("&&", "||"):
            step = 1 if name == "&&" else -1
            going_on, early = self._split(operands[0], state)[::step]
            through, late = self._split(operands[1], going_on)[::step]
            return (through, self._joined([early, late]))[::step]  # type: ignore[return-value]
        if name == code.USUALLY:
            self._claim(node, Claim.HOLDS, self._always(operands[0], state))
            return self._split(operands[0], state)
        if name not in code.COMPARISONS or not code.is_integer(operands[0]):
            self._term(node, state)
            return state.copy(), state.copy()
        left, right = (self._term(each, state) for each in operands)
        return self._given(left, name, right, state), self._given(
            left, _NEGATED[name], right, state
        )

    def _always(self, node: Expr, state: _State) -> str:
        if isinstance(node, Op) and node.name in code.COMPARISONS:
            sides = (self._interval(self._term(each, state), state) for each in node.operands)
            return _ALWAYS[node.name].format(*sides)
        return f"{self._interval(self._term(node, state), state)}[0] > 0"

    def _given(self, left: _Term, name: str, right: _Term, state: _State) -> _State:
        result = state.copy()
        for own, test, other in ((left, name, right), (right, _MIRRORED[name], left)):
            bounds = self._interval(own, state), self._interval(other, state)
            self._narrow(own, _NARROWED[test].format(*bounds), state, result)
        return result

    def _narrow(self, term: _Term, interval: str, state: _State, result: _State) -> None:
        if not term.varies:
            return
        result.known[term] = name = self._named(interval)
        if term.own in ("add", "subtract"):
            # `i + 1 < n` bounds `i` too.
            first, second = (self._interval(each, state) for each in term.operands)
            whole = f"{self._unwrapped(term, state)}, {term.limits}"
            implied = f"{'subtract' if term.own == 'add' else 'add'}({name}, {second})"
            self._narrow(
                term.operands[0], f"unless_wrapped({whole}, {first}, {implied})", state, result
            )

    def _hull(self, names: Iterable[str]) -> str:
        if _ANY_REAL in (distinct := dict.fromkeys(names)):
            return _ANY_REAL
        return reduce(lambda a, b: self._named(f"hull({a}, {b})"), distinct)

    def _joined(self, states: list[_State]) -> _State:
        first, result = states[0], _State({}, {})
        for term in (each for each in first.known if all(each in s.known for s in states)):
            result.known[term] = self._hull(each.known[term] for each in states)
        for variable in {each: None for state in states for each in state.terms}:
            # What one path has not assigned is not read after it.
            own = [each for each in states if variable in each.terms]
            term = own[0].terms[variable]
            if any(each.terms[variable] is not term for each in own):
                term = _Term(self._hull(self._interval(s.terms[variable], s) for s in own))
            result.terms[variable] = term
        return result

    def _block(self, block: Block, state: _State | None) -> _State | None:
        """The state at its end, if control gets there."""
        for statement in block:
            if state is None:
                break
            match statement:
                case Assign(variable, value) if value:
                    self._bound_tally(variable.storage, value, state)
                    self._assign(variable.storage, self._term(value, state), state)
                case code.Store(place, value):
                    self._term(code.Load(place, None), state)
                    self._term(value, state)
                case code.Evaluate(value):
                    self._term(value, state)
                case If(condition, then, otherwise):
                    ends = map(self._block, (then, otherwise), self._split(condition, state))
                    state = self._joined(reached) if (reached := [*filter(None, ends)]) else None
                case Loop():
                    state = self._loop(statement, state)
                case Jump(word, copies):
                    if word != "return" and (state := self._block(copies, state)):
                        self._loops[-1].exits[word].append(state)
                    state = None
        return state

    def _bound_tally(self, variable: Var, value: Expr, state: _State) -> None:
        """What only `count += step` changes moves by no more than a step on each trip."""
        if not (isinstance(value, Op) and value.name in ("+", "-") and code.is_integer(value)):
            return
        old, step = value.operands
        loops = [
            *takewhile(
                lambda each: (
                    each.trips
                    and each.assigned.count(variable) == 1
                    and variable in each.entry.terms
                ),
                self._loops[::-1],
            )
        ]
        if loops and isinstance(old, Var) and old.storage is variable:
            moved = f"hull((0, 0), {self._interval(self._term(step, state), state)})"
            moved = reduce(lambda text, loop: f"multiply({text}, {loop.trips})", loops, moved)
            start = self._interval(loops[-1].entry.terms[variable], loops[-1].entry)
            bound = f"wrapped({_RULES[value.name]}({start}, {moved}), {variable.type.limits})"
            now = self._interval(state.terms[variable], state)
            state.terms[variable] = _Term(self._named(f"meet({now}, {bound})"))

    def _assign(self, variable: Var, term: _Term, state: _State) -> None:
        state.terms[variable] = (
            _Term(self._interval(term, state)) if term.depth > _DEEPEST else term
        )
        if code.is_integer(variable):
            self._claim_narrow(variable, self._interval(term, state))

    def _loop(self, loop: Loop, state: _State) -> _State | None:
        assigned = [
            s.variable.storage for s in code.statements_in(loop.body) if isinstance(s, Assign)
        ]
        head, fixpoint, trips = state.copy(), f"loop{len(self._lines)}", ""
        if loop.counter:
            start, stop, step = (
                self._interval(self._term(e, state), state) for e in loop.counter[1:]
            )
            values = self._named(f"counted({start}, {stop}, {step})")
            trips = self._named(f"trips({start}, {stop})")
            head.terms[loop.counter.variable] = _Term(values)
            self._claim_narrow(loop.counter.variable, f"hull({start}, add({values}, {step}))")
        carried = [each for each in dict.fromkeys(assigned) if each in state.terms]
        head.terms |= {each: _Term(_ANY_REAL) for each in carried if code.is_real(each)}
        carried = [
            each for each in carried if isinstance(each.type, Scalar) and each.type.kind in "biu"
        ]
        if carried:
            entries = "".join(f"{self._interval(state.terms[each], state)}, " for each in carried)
            self._emit(
                f"{fixpoint} = Fixpoint(({entries}), {tuple(v.type.limits for v in carried)})"
            )
            self._emit(f"while not {fixpoint}.is_settled:")
            self._indent += 1
        for index, variable in enumerate(carried):
            head.terms[variable] = _Term(self._named(f"{fixpoint}.heads[{index}]"))
        inside, done = self._split(loop.condition, head)
        # A counter's interval leaves out the value that ends the loop.
        done = head if loop.counter else done
        self._loops.append(_OpenLoop(state, trips, assigned, {"break": [], "continue": []}))
        end = self._block(loop.body, inside)
        exits = self._loops.pop().exits
        if carried:
            again = [*exits["continue"], *filter(None, [end])] or [head]
            ends = [self._hull(self._interval(s.terms[each], s) for s in again) for each in carried]
            self._emit(f"{fixpoint}.reach({', '.join(ends)})")
            self._indent -= 1
        is_endless = isinstance(loop.condition, Const) and bool(loop.condition.value)
        leaving = [*exits["break"], *[done] * (not is_endless)]
        return self._joined(leaving) if leaving else None
