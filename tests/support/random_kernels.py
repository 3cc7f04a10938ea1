"""Random OpenCL C kernels with launches, for comparing optimized variants with the original.

`make_case(seed)` expands a grammar, in which `$name` is a rule or an attribute of `Writer`, and
`$name<a, b>` calls a method. By construction, its kernels are

- race-free: the index of a written element includes every id of the work-item that owns it;
- in bounds: each access records its highest index, and a view ends after the highest of those;
- finite: a term is bounded whatever has been written, and results only ever grow by adding terms.
"""

import math
import random
import re
from collections import namedtuple
from contextlib import contextmanager

import numpy as np

Case = namedtuple("Case", "source launches")
Launch = namedtuple("Launch", "size block offset buffers arguments")
View = namedtuple("View", "buffer_index start stop")
Axis = namedtuple("Axis", "number style widest plus")
# Each work-item of `owner`, a tuple of (id, count), has `slots` elements, along dimension `at`.
Output = namedtuple("Output", "name owner slots at field")
# `indices` maps names to the counts that they stay below. `trips` multiply to how often code runs.
Scope = namedtuple("Scope", "indices ids owners trips counters scalars cells leaves jumps it")

SIDES = [1, 2, 5, 8, 13, 16, 17, 31, 32, 33, 47, 64, 67, 97, 128, 150, 256, 257, 512, 691]
TRIPS = [0, 1, 2, 7, 15, 16, 17, 31, 32, 33, 53, 64, 101, 127, 128, 129, 255, 256, 257, 293]
INTEGERS = {"int": (-9, 10, "i4"), "uint": (0, 2**32, "u4"), "uchar": (0, 256, "u1")}

# " | " separates alternatives. Those after " ~ " are odd, and plain kernels never use them.
# `@` is what the rule is about, or else a new name. `#` is the bound of a loop.
RULES = {
    "theme": "$stage | $stage | $stage | $stage | $stage | $stage | $mixed | $mixed | $mixed | $sums | $spread | $counts",
    "stage": "$walk | $walk | $walk $walk | $rows | $repeat ~ $walk $statement | $statement $walk | $rows $walk | if ($uniform) { $walk }",
    "mixed": "$statement $update | $update $statement $statement | $scalar | $loop $statement",
    "sums": "$accumulate | $cell = $c; $accumulate | $cell *= alpha; $accumulate ~ $accumulate $statement",
    "spread": "$update | $walk | $scalar | $accumulate ~ $statement $update",
    "counts": "$atomic | $atomic | $atomic $atomic | if ($test) { $atomic } | $loop<$atomic> ~ $atomic $statement",
    "statement": "$update | $update | $loop | $loop | $scalar | $walk | if ($test) { $block } | if ($test) { $block } else { $block } ~ $pointer | $gather | $skip | $accumulate | $rows | $atomic | $switch | $jump",
    "block": "$nested<$statement> | $nested<$statement> | $nested<$statement $update>",
    "walk": "$declare<$loop<$sum>>",
    "repeat": "$loop<$walk, r>",
    "accumulate": "$keep<$loop<$tied>> | $keep<$loop<$tied>> | $keep<$loop<$loop<$tied>, r>>",
    "scalar": "$declare<$loop $block> ~ $declare<$shadow> | $table | $table",
    "jump": "if ($index > 3 && ($test)) { $any<jumps> }",
    "skip": "if ($test) { goto @; } { $block } @: ;",
    "pointer": "global $T *@ = &$cell; $bind<cells, (*@), @[0]>",
    "table": "$T @[4]; for (int e = 0; e < 4; e++) { @[e] = $leaf; } $bind<scalars, @[$index & 3], @[1]> $cell += @[0] + @[1] - @[2] + @[3];",
    "switch": "switch ((int)($choice % 4)) { case 0: { $block } break; case 1: { $update } case 2: { $update } break; default: { $update } }",
    "index": "$any<indices>",
    "key": "$read<uint> | $read<uint> | $read<uchar>",
    "number": "$read<float> | $read<float> | $read<Body>.x | $read<Body>.y",
    "mine": "$read<$T, $id>",
    "probe": "$load$x > ($c)$x",
    "choice": "$index | $key | r",
    "uniform": "flag | !flag | p > 16 | r != 2",
    "test": "$uniform | $index % 3 != 1 | $index < q | $index != 2 * $id | $probe | $key & 1 ~ $uniform && $probe | $index > 2 || $probe | $builtin % 2 == 0",
    "builtin": "get_local_id($axis) | get_group_id($axis) | get_local_size($axis) | get_num_groups($axis) | get_global_size($axis) | get_global_id($axis) | get_global_offset($axis)",
    "leaf": "$load | $load | $load | $load | $c | ($T)alpha | $bounded ~ $bounded | ($T)($foreign) | ($T)($key & 7) | $edge | ($T)($index & 7) | ($T)($builtin % 13)",
    "term": "$leaf | $product | $product | ($product + $leaf) | ($leaf - $leaf) | $maths ~ ($test ? $product : $c) | blend($leaf, $leaf) | $dot",
    "product": "$load * $load | $load * $load | $load * $load | alpha * $load * $load | $load ~ $load * $leaf",
    "real": "fma($leaf, $leaf, $leaf) | fabs($leaf - $leaf) | fmax($product, $c) | fmin($product, $c) | ($leaf - $leaf) * ($leaf + $leaf) ~ $leaf / sqrt(fabs($product) + $c) | ($T)((int)($number * 3))",
    "fraction": "$cast(0.1$suffix) | $cast(0.3$suffix) | $cast(0.75$suffix) | $cast(1.1$suffix)",
    "small": "1 | 2 | 3",
    "state": "$cell<read> | $cell<read> | $any<scalars>",
    "whole": "($leaf ^ $leaf) | ($leaf >> 1) | $leaf / 3 | max(($T)$leaf, ($T)$leaf)",
    "change": "@ += $term; | @ += $term; | @ -= $term; | @ = @ + $term; | @ = $term - @; | @ = $term; ~ @ = @ / 2 + $term;",
    "store": "$cell = $cell + $term; | add_to(&$cell, $term); | $cell = $state - $term;",
    "sum": "$it += $product; | $it += $product; | $it += $product; | $it = $it + $product; | $it -= $product; | if ($counter != $id) { $it += ($load - $mine) * $load; } | $it += $product; $it += $product; ~ if ($test) { $it += $product; } | $it += $term; | $jump $it += $product; | $it += $product; $update | $it += $product; $cell = $it;",
    "tied": "$it += $product; | $it += $term; | if ($test) { $it += $product; } ~ $it += $product; $update | $update $it -= $term; | $it += $load * $bounded; | $it += $product; $jump",
    "flush": "$cell = $it; | $cell += $it; | $cell += alpha * $it; ~ if ($test) { $cell -= $it; } else { $cell = $it; }",
    "for": "for ($I @ = 0; @ < #; @++) { BODY } | for (int @ = 0; @ < #; ++@) { BODY } ~ for (int @ = 1; @ < #; @++) { BODY } | for (int @ = 0; @ < #; @ += $step) { BODY } | for (int @ = (int)# - 1; @ >= 0; @--) { BODY } | for (int @ = 0; @ <= (int)# - 1; @++) { BODY } | for (int @ = 0; @ != #; @++) { BODY } | for (int @ = $id; @ < #; @++) { BODY } | for (int @ = 0; @ <= OWN; @++) { BODY } | for (int @ = 0; @ < min((int)#, (int)($key % 40)); @++) { BODY } | for (int @ = $key % 5; @ < #; @++) { BODY } | { int @ = 0; while (@ < #) { BODY @++; } } | if (# > 0) { int @ = 0; do { BODY } while (++@ < #); } | { int @ = 0; LABEL_again: if (@ < #) { BODY @++; goto LABEL_again; } }",
    "fill": "$loop<$row = $product;, p> | $loop<$row = $row<read> / 2 + $load;, p> | $loop<$recurrence, p> | $declare<$loop<$it += $product; $row = $it;, p>>",
    "recurrence": "if ($counter > 0) { $row = $row<read, ($counter - 1)> + $product; }",
    "resum": " | $declare<$loop<$it += $row<read>$modulo * $load;, p>>",
    "step": "2 | 3 | 16 | r + 1",
    "bound": "p | p | p | p | q | n ~ 3 | 16 | 32",
    "subscript": "@ ~ (uint)(@) + 7u + wrap | (int)(@) | (size_t)(@) | same(@)",
    "global": "get_global_id(@) | get_global_id(@) | (int)get_global_id(@) ~ id_of(@)",
    "guard": "if (ALL) { BODY } | if (ALL) { BODY } | if (NONE) { return; } BODY | if (NONE) { return; } BODY | NESTED ~ if (ALL) { BODY } else { $update } | if (!(ALL)) { return; } BODY",
    "stride": "get_global_size(@) | get_num_groups(@) * get_local_size(@)",
    "outside": " ~ $update | $update | $update | $update | *(volatile global $T *)&$cell += $term; | ",
    "barrier": "local $T tile[256]; int me = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)); tile[me] = $load; barrier(CLK_LOCAL_MEM_FENCE); $cell += tile[me / 2];",
    "flat": "$I i = flat / m, j = flat % m;",
    "pair": "$I j = get_local_id($axis);",
    "blocks": "GROUP * SIZE + LOCAL | LOCAL + GROUP * SIZE | SIZE * GROUP + LOCAL | LOCAL + SIZE * GROUP",
}
HELPERS = {
    "Body": "typedef struct { float x; int tag; float y; } Body;",
    "blend": "$T blend($T a, $T b) { if (a$x > b$x) { return a - b; } return a * b; }",
    "same": "int same(int index) { return index; }",
    "at": "int at(int row, int width, int column) { return row * width + column; }",
    "id_of": "size_t id_of(uint axis) { return get_global_id(axis); }",
    "fetch": "$T fetch(global const $T *from, int index) { return from[index]; }",
    "add_to": "void add_to(global $T *to, $T value) { *to += value; }",
    "bump": "void bump($T *to, $T value) { *to += value; }",
    "total": "$T total(global const $T *a, int count) { $T s = 0; for (int e = 0; e < count; e++) { s += a[e]; } return s; }",
}


class Writer:
    """Writes one kernel, and records what its launches must provide."""

    def __init__(self, rng):
        self.rng, self.serial, self.turn, self.depth = rng, 0, 0, 0
        self.theme = self.pick(*RULES["theme"].split(" | "))
        self.oddness = self.pick(0, 0, 0.2, 0.4) if self.theme != "$mixed" else 0.4
        self.T = self.pick(*["float"] * 7, "double", "double", "int", "uint", "uchar", "float4")
        self.I = self.pick("int", "int", "int", "uint", "size_t")
        self.x = ".x" if self.T == "float4" else ""
        self.is_real = self.T in ("float", "double", "float4")
        self.maths, self.c = ("$real", "$fraction") if self.is_real else ("$whole", "$small")
        self.suffix, self.is_c89 = "f" * (self.T != "double"), self.odd(0.6)
        self.cast, self.modulo = "(float4)" * bool(self.x), " % 8" * (not self.is_real)
        self.foreign = "$number" if self.is_real else "(int)$number & 7"
        self.bounded = "fmin(fabs($state) * 0.03125f, 8 * $c)" if self.is_real else "($state & 7)"
        self.arrays, self.accesses, self.outputs = {}, [], []
        self.scope = Scope({}, (), (), (), (), (), (), (), ("return;",), None)

    def pick(self, *options):
        return self.rng.choice(options)

    def chance(self, probability):
        return self.rng.random() < probability

    def odd(self, weight=1):
        return self.chance(self.oddness * weight)

    def fresh(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial}"

    def rule(self, name, subject=None):
        plain, _, odd = RULES[name].partition(" ~ ")
        text = self.pick(*(odd if odd and self.odd() else plain).split(" | "))
        return text.replace("@", subject or self.fresh("v")) if "@" in text else text

    def expand(self, text):
        def replace(match):
            found = self.rule(match[1]) if match[1] in RULES else getattr(self, match[1])
            arguments = re.split(r", (?![^<]*>)", match[2]) if match[2] else []
            return self.expand(found(*arguments) if callable(found) else found)

        return re.sub(r"\$([A-Za-z]+)(?:<((?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*)>)?", replace, text)

    @contextmanager
    def within(self, indices=(), **changes):
        outer = self.scope
        self.scope = outer._replace(indices=outer.indices | dict(indices), **changes)
        yield
        self.scope = outer

    def array(self, kind, role, reuse=0.0):
        """The role is "in", "moved" (an input that is offset), "out", or the output it may alias."""
        known = [name for name, array in self.arrays.items() if array == (kind, role)]
        if known and self.chance(reuse):
            return self.pick(*known)
        name = self.fresh("c" if role == "out" else "a")
        self.arrays[name] = kind, role
        return name

    def touch(self, name, last):
        self.accesses.append((name, last, self.scope.trips))

    def element(self, name, dimensions):
        """Each dimension, outermost first, is (subscript, its highest value, its extent)."""
        text, last, _ = dimensions[0]
        for subscript, highest, count in dimensions[1:]:
            outer = f"({text})" if " " in text else text
            forms = [f"{outer} * {count} + {subscript}", f"{subscript} + {count} * {outer}"]
            text = f"at({text}, {count}, {subscript})" if self.odd(0.2) else self.pick(*forms)
            last = f"({last}) * {count} + {highest}"
        self.touch(name, last)
        return f"{name}[{self.rule('subscript', text) if self.odd() else text}]"

    # Expressions

    def any(self, field):
        return self.pick(*getattr(self.scope, field) or ["$cell<read>"])

    def it(self):
        return self.scope.it

    def counter(self):
        return self.scope.counters[-1]

    def id(self):
        """Mostly takes turns, so that the two sides of a product have different ids."""
        self.turn += self.chance(0.9)
        return self.scope.ids[self.turn % len(self.scope.ids)]

    def read(self, kind, *names):
        scope, kind, dimensions = self.scope, self.expand(kind), []
        names = [self.expand(name) for name in names]
        if not names and (self.odd(0.6) or not scope.counters):
            names = self.rng.sample(list(scope.indices), min(len(scope.indices), self.pick(1, 2)))
        elif not names:
            names = [self.counter(), self.id()][: self.pick(1, 2, 2, 2, 2)]
        for name in self.rng.sample(names, len(names)):
            count = scope.indices[name]
            forms = [(f"({name} + 1)", count), (f"({count} - 1 - {name})", f"{count} - 1")]
            forms += [(f"{name} * inc", f"({count} - 1) * inc"), ("inc", "inc")]
            subscript = self.pick(*forms) if self.odd(0.5) else (name, f"{count} - 1")
            dimensions.append((*subscript, f"({count} + pad)" if self.chance(0.1) else count))
        return self.element(self.array(kind, "in", 0.4), dimensions)

    def load(self):
        if self.scope.leaves and self.chance(0.5):
            return self.pick(*self.scope.leaves)
        text = self.read(self.T)
        return "fetch(" + text[:-1].replace("[", ", ") + ")" if self.odd(0.2) else text

    def edge(self):
        """A stencil's neighbour, which exists only under its condition."""
        name, array = self.any("indices"), self.array(self.T, "in", 0.5)
        count = self.scope.indices[name]
        test, sign = self.pick((f"{name} > 0", "-"), (f"{name} + 1 < {count}", "+"))
        self.touch(array, f"{count} - {2 if sign == '-' else 1}")
        return f"({test} ? {array}[{name} {sign} 1] : $c)"

    def dot(self):
        array, name = self.array(self.T, "in", 0.3), self.any("indices")
        self.touch(array, f"{self.scope.indices[name]} * r - 1")
        return f"total({array} + {name} * r, r)"

    def output(self, owner, slots):
        field = self.pick(".x", ".y") if self.T == "float" and self.odd(0.3) else ""
        name, owner = self.array("Body" if field else self.T, "out"), self.pick(owner, owner[::-1])
        return Output(name, owner, slots, self.pick(0, len(owner), len(owner)), field)

    def slot(self, output, subscript, is_read=False):
        dimensions = [(name, f"{count} - 1", count) for name, count in output.owner]
        if output.slots:
            last = subscript if subscript in ("0", "1", "inc") else f"{output.slots} - 1"
            last = f"({last}) * inc" if "* inc" in subscript else last
            dimensions.insert(output.at, (subscript, last, output.slots))
        name = output.name
        if is_read and self.chance(0.5):
            name = self.array(self.arrays[name][0], name, 1)
        return self.element(name, dimensions) + output.field

    def cell(self, is_read=False):
        """An element of global memory that no other work-item touches."""
        scope = self.scope
        if scope.cells and (not scope.owners or self.chance(0.5)):
            return self.pick(*scope.cells)
        walks = {scope.indices[name]: name for name in scope.counters}
        slots = [None, None, "3", *walks]
        known = [o for by, o in self.outputs if by in scope.owners and o.slots in slots]
        if not known or self.chance(0.2):
            owner = self.pick(*scope.owners) if self.odd() else scope.owners[-1]
            known = [self.output(owner, self.pick(*slots) if self.oddness else None)]
            self.outputs.append((owner, known[0]))
        output = self.pick(*known)
        forms = ["0", "1", "inc", self.any("indices") + " % 3"]
        if k := walks.get(output.slots):
            forms = [k, k, k, f"{k} * inc", f"({k} > 0 ? {k} - 1 : 0)", "0"]
        return self.slot(output, self.pick(*forms), is_read)

    # Statements

    def nested(self, text):
        self.depth += 1
        text = self.expand(text if self.depth < 3 else "$update")
        self.depth -= 1
        return text

    def bind(self, field, *more):
        with self.within(**{field: (*getattr(self.scope, field), *more)}):
            return self.expand("$block")

    def update(self):
        self.touch(None, "0")
        if self.scope.scalars and self.chance(0.6):
            name = self.expand(self.pick(*self.scope.scalars))
            return f"bump(&{name}, $term);" if self.odd(0.3) else self.rule("change", name)
        # A scalar that is both copied to memory and added to it could double in each iteration.
        if self.odd(0.6) and not self.scope.scalars:
            return "$store"
        return self.rule("change", self.cell())

    def loop(self, body="$block", bound=None):
        scope, label, before, first = self.scope, self.fresh("done"), "", ""
        bound = bound or self.pick(*[[self.rule("bound")], "qr", "r"][min(len(scope.counters), 2)])
        k, form, leaves = f"k{len(scope.counters)}", self.rule("for", "@"), scope.leaves
        own = [name for name in scope.ids if scope.indices[name] == bound]
        form = form.replace("OWN", own[0] if own else "min((int)$id, (int)# - 1)")
        form = re.sub(r"(int|\$I) @", "@", form) if self.is_c89 else form
        form = self.expand(form.replace("@", k).replace("#", bound).replace("LABEL", label))
        jumps = ["return;", f"goto {label};"] + ["break;"] * 2 * ("goto" not in form)
        jumps += ["continue;"] * 2 * form.startswith("for")
        if self.odd(0.7):
            array, row, name = self.array(self.T, "moved"), self.fresh("row"), self.id()
            self.touch(array, f"{scope.indices[name]} * {bound} - 1")
            before, leaf = f"global const $T *{row} = {array} + {name} * {bound};", f"{row}[{k}]"
            if self.chance(0.4):
                first, leaf = f"$T {row}_value = *{row}++;", f"{row}_value"
            elif not scope.counters and not self.is_strided:
                before, leaf = f"{array} += {name} * {bound};", f"{array}[{k}]"
            leaves = (*leaves, leaf)
        inner = {"counters": (*scope.counters, k), "trips": (*scope.trips, bound)}
        with self.within({k: bound}, leaves=leaves, jumps=jumps, **inner):
            text = form.replace("BODY", first + self.expand(body))
        text += f" {label}: ;" if f"goto {label};" in text else ""
        is_read = self.is_c89 and form.startswith("for") and self.chance(0.4)
        return before + text + (f" $cell += ($T)({k} & 7);" if is_read else "")

    def declare(self, body):
        """Declares a scalar, which is `$it` to `body`, and stores it."""
        name, start, end = self.fresh("s"), self.pick("0", "0", "$c", "$mine"), "$flush"
        if self.chance(0.15) and not self.scope.counters and not self.is_strided:
            start, end = "$state", "$cell = $it;"
        start = self.expand(f"$T {name} = {start};")
        with self.within(scalars=(*self.scope.scalars, name), it=name):
            return start + self.expand(body) + self.expand(end)

    def keep(self, body):
        with self.within(it=self.cell()):
            return self.expand(body)

    def shadow(self):
        hidden = self.id()
        with self.within({hidden: "q"}, trips=(*self.scope.trips, "q")):
            body = self.expand("$it += $load * $mine;")
        return f"for (int {hidden} = 0; {hidden} < q; {hidden}++) {{ {body} }}"

    def gather(self):
        name, count = self.fresh("g"), self.pick("3", "n")
        text = self.expand(f"int {name} = $key % {count};")
        with self.within({name: count}):
            return text + self.expand("$block")

    def rows(self):
        """Stores along a row of the work-item's own, and sometimes sums it afterwards."""
        if not self.scope.owners or len(self.scope.counters) > 1:
            return "$walk"
        self.walked = self.output(self.scope.owners[-1], "p"), self.pick("", "", " * inc")
        return "$fill $resum"

    def row(self, is_read=False, subscript="$counter"):
        return self.slot(self.walked[0], self.expand(subscript) + self.walked[1], is_read)

    def atomic(self):
        name, bins = self.array(self.pick("int", "uint"), "out"), self.pick("bins", "bins", "256")
        self.touch(name, f"{bins} - 1")
        index, before = self.pick("$key", "$key", "$key", "$index") + f" % {bins}", ""
        if self.chance(0.3):
            kind, index = self.arrays[name][0], f"(int)({index}) - {bins} / 2"
            before, name = f"global {kind} *{name}_mid = {name} + {bins} / 2;", f"{name}_mid"
        adds = ["inc(@)", "inc(@)", "add(@, 3)", "add(@, (int)($key & 15))", "sub(@, r)"]
        calls = self.rng.sample(adds, self.pick(1, 1, 2))
        calls = ["max(@, (int)($key >> 1))"] if self.chance(0.2) else calls
        target = self.pick(f"&{name}[{index}]", f"{name} + ({index})")
        return before + " ".join(f"atomic_{call};".replace("@", target) for call in calls)

    def mirror(self):
        """A loop over a symmetric matrix. In some, the iterations depend on each other."""
        name, scope = self.array(self.T, "out"), self.scope
        self.touch(name, "n * n - 1")
        cells = [f"{name}[i * n + j]"]
        if self.chance(0.35):
            cells.append(self.pick(f"{name}[i * n + i]", f"{name}[i * n + max(j - 1, (int)i)]"))
        alone = {} if self.odd() else {"owners": (), "scalars": ()}
        inner = {"cells": cells, "ids": ("i", "j"), "trips": (*scope.trips, "n"), **alone}
        self.is_strided = True
        with self.within({"j": "n"}, **inner):
            body = self.expand(f"$spread {name}[j * n + i] = {cells[-1]};")
        return f"for (int j = i; j < n; j++) {{ {body} }}"

    # The kernel

    def identify(self, name, axis):
        """Declares the id along an axis."""
        blocks, before = self.rule("blocks"), ""
        forms = {"global": self.rule("global", str(axis.number)), "local": "LOCAL"}
        forms |= {"blocks": blocks, "fixed": blocks.replace("SIZE", str(axis.widest))}
        text = forms.get(axis.style, "GROUP") + f" + {axis.plus}" * bool(axis.plus)
        cast, is_named = self.pick("", "(uint)"), self.chance(0.3)
        for part, call in {"GROUP": "group_id", "SIZE": "local_size", "LOCAL": "local_id"}.items():
            value = f"{cast}get_{call}({axis.number})"
            if is_named and part in text:
                before, value = f"{before} $I {name}_{call} = {value};", f"{name}_{call}"
            text = text.replace(part, value)
        return f"{before} {self.pick('', 'const ')}$I {name} = {text};"

    def work(self):
        """The guard and what it guards, in a grid-stride loop if the kernel has one."""
        ids, everyone = tuple("ijl"[: self.rank]), self.scope.owners[0]
        owner = tuple(zip(ids, "nmo", strict=False))
        tests = [f"{name} < {count}" for name, count in owner[self.strides :] if self.is_guarded]
        owners = (everyone, owner) if self.odd() else (owner,)
        with self.within(owner, ids=ids, owners=owners, trips="nmo"[: self.rank]):
            if self.odd(0.7):
                tests.append(self.expand(self.pick("j <= i" if "j" in ids else "i > 0", "$probe")))
            carried = "$it += $load; $cell += $it;" if self.scope.it else ""
            text = self.expand(("$mirror" if self.is_mirror else self.theme) + " " + carried)
        if tests:
            none = " || ".join(t.replace(" < ", " >= ") if " < " in t else f"!({t})" for t in tests)
            nested = "".join(f"if ({test}) {{" for test in tests) + "BODY" + "}" * len(tests)
            form = self.rule("guard").replace("ALL", " && ".join(tests)).replace("NONE", none)
            text = form.replace("NESTED", nested).replace("BODY", text)
        step = self.rule("stride", str(self.axes[0].number))
        return f"for ($I i = first; i < n; i += {step}) {{ {text} }}" if self.strides else text

    def kernel(self):
        is_spread = self.theme == "$spread"
        self.rank = self.pick(1, 1, 2) if is_spread else self.pick(*[1] * 5, *[2] * 6, 3)
        self.is_mirror = is_spread and self.rank == 1 and self.chance(0.6)
        strides = is_spread or self.chance(0.4 if self.theme == "$counts" else 0.03)
        self.is_strided, self.strides = strides, strides and not self.is_mirror
        self.is_guarded = strides or self.chance(0.8)
        # Two ids from one axis: a flat id that is divided, or the group id and the local id.
        can_split = self.rank == 2 and not strides
        self.split = self.pick("flat", "flat", "pair") if can_split and self.odd() else None
        used, self.axes = 1 if self.split else self.rank, []
        self.dimensions = min(3, used + self.chance(0.1))
        numbers = self.rng.sample(range(self.dimensions), used)
        widths = self.pick(*[[(256,), (64,)], [(16, 16), (32, 8), (8, 8)], [(8, 4, 4)]][used - 1])
        usual = self.pick(*["global"] * 5, *["blocks"] * 3, *["fixed"] * (not strides))
        names = ["first" if self.strides else "i", "j", "l"][: self.rank]
        text = leaders = ""
        for name, number, widest in zip(names, numbers, widths, strict=False):
            is_odd = self.odd(0.4) and not strides
            style = self.pick("group", "leader", "local") if is_odd else usual
            style = "pair" if self.split == "pair" else style
            self.axes.append(Axis(number, style, widest, self.odd(0.4) * self.pick(1, 2)))
            text += self.identify("flat" if self.split == "flat" else name, self.axes[-1])
            leaders += f"if (get_local_id({number}) != 0) {{ return; }}" * (style == "leader")
        self.axis = f"$pick<{', '.join(map(str, numbers))}>"
        text += self.rule(self.split) if self.split else ""
        text += "int k0, k1, k2, k3, k4, k5;" * self.is_c89
        text += leaders or "$barrier " * self.odd(0.15)
        work = "$declare<$work>" if self.strides and self.chance(0.25) else "$work"
        tops = ("w0", "w1", "w2")[: self.rank]
        everyone = tuple(zip(names, tops, strict=True))
        with self.within(everyone, ids=names, owners=(everyone,), trips=tops):
            return self.expand(f"{text} $outside {work} $outside")


def lay_out(text):
    """Puts each statement on its own line."""
    lines, depth = [], 0
    for piece in re.findall(r"\s*(for \([^{]*\{|[^;{}]*[;{}])", text):
        depth -= piece == "}"
        lines.append("    " * depth + piece)
        depth += piece.endswith("{")
    return re.sub(r"\}\n *(else|Body;)", r"} \1", "\n".join(lines)) + "\n"


def choose_grid(writer, values, has_block, has_offset):
    """Fits a grid to the problem, or the problem to the grid if the kernel has no guard."""
    pick, is_flat = writer.pick, writer.split == "flat"
    size, block, offset = ([fill] * writer.dimensions for fill in (1, 1, 0))
    for position, (number, style, widest, plus) in enumerate(writer.axes):
        wanted = values["n"] * values["m"] if is_flat else values["nmo"[position]]
        width = pick(widest, widest, widest // 2, widest // 4, 3, 1) if has_block else 1
        width = {"group": 1, "fixed": pick(widest, width)}.get(style, width)
        step = {"fixed": widest, "leader": 1, "pair": 1}.get(style, width)
        groups = -(-wanted // step) + writer.is_guarded * pick(0, 0, 0, 1, 3)
        groups = max(1, groups // pick(1, 2, 3, 7)) if writer.strides and not position else groups
        groups = 1 if style == "local" else groups
        size[number], block[number], offset[number] = groups * width, width, has_offset * pick(1, 5)
        top = (groups - 1) * step + min(step, width) + plus + offset[number] * (style == "global")
        values[f"w{position}"] = -(-top // values["m"]) if is_flat else top
        if writer.split:
            values["w1"] = values["m"] if is_flat else width
    if not writer.is_guarded:
        values |= {side: values[f"w{i}"] for i, side in enumerate("nmo"[: writer.rank])}
    return tuple(size), tuple(block) if has_block else None, tuple(offset) if has_offset else None


def make_data(rng, kind, length):
    if kind == "Body":
        members = [make_data(rng, member, length) for member in ("float", "int", "float")]
        return np.array(np.rec.fromarrays(members), [("x", "f4"), ("tag", "i4"), ("y", "f4")])
    if kind in INTEGERS:
        low, high, dtype = INTEGERS[kind]
        return rng.integers(low, high, length, dtype)
    # Full mantissas at several scales, so that any other order of operations rounds differently.
    shape = (length, 4) if kind == "float4" else length
    data = rng.uniform(-2, 2, shape) * 2.0 ** rng.integers(-5, 2, shape)
    return data.astype("f8" if kind == "double" else "f4")


def place_views(writer, lengths):
    """Returns the buffers, and a view of one for each array."""
    views, buffers, arrays = {}, [], writer.arrays
    in_place = [name for name, (_, role) in arrays.items() if role in arrays and writer.chance(0.6)]
    for name, (kind, role) in arrays.items():
        if name in in_place:
            views[name] = views[role]
            continue
        length = max([lengths[name]] + [lengths[a] for a in in_place if arrays[a][1] == name])
        known = [index for index, buffer in enumerate(buffers) if buffer[0] == kind]
        index = writer.pick(*known) if known and writer.chance(0.25) else len(buffers)
        _, end, is_input = buffers[index] if index in known else (kind, 0, True)
        is_input &= role != "out"
        start = writer.pick(0, 0, 0, 0, 1, 3) + (0 if is_input and writer.chance(0.6) else end)
        views[name] = View(index, start, start + length)
        buffers[index : index + 1] = [(kind, max(end, start + length), is_input)]
    rng = np.random.default_rng(writer.rng.getrandbits(64))
    return [make_data(rng, kind, length) for kind, length, _ in buffers], views


def make_launch(writer, parameters, needs_block):
    pick, sides = writer.pick, SIDES[: [20, 16, 7][writer.rank - 1]]
    choices = {"n": sides, "m": sides, "o": sides, "p": TRIPS, "q": TRIPS[:11], "r": range(5)}
    wanted = {name: pick(*options, *options[2:]) for name, options in choices.items()}
    wanted |= {"inc": pick(0, 1, 1), "pad": pick(0, 1, 3), "flag": pick(0, 1), "wrap": 2**32 - 7}
    wanted["bins"] = pick(1, 2, 7, 64, 256, 1000, 4096, 10000)
    wanted["alpha"] = pick(0.7, -1.3) if writer.is_real else pick(1, 2)
    has_block, has_offset = needs_block or writer.chance(0.5), writer.chance(0.1)
    budget = pick(60_000, 200_000, 500_000)
    while True:  # Shrinks the problem until the launch makes few enough accesses.
        values = dict(wanted)
        grid = choose_grid(writer, values, has_block, has_offset)
        runs = [math.prod(int(values.get(t, t)) for t in trips) for *_, trips in writer.accesses]
        if sum(runs) + 4 * math.prod(grid[0]) <= budget:
            break
        name, budget = pick(*"nnmmoopq"), budget * 1.01
        wanted[name] = max((v for v in choices[name] if 1 < v < wanted[name]), default=wanted[name])
    lengths = dict.fromkeys(writer.arrays, 1)
    for (name, last, _), count in zip(writer.accesses, runs, strict=True):
        if name and count:
            lengths[name] = max(lengths[name], eval(last, {}, values) + 1)
    buffers, views = place_views(writer, lengths)
    return Launch(*grid, buffers, [(values | views)[name] for name in parameters])


def make_case(seed):
    writer = Writer(random.Random(seed))
    body = writer.kernel()
    words, side = set(re.findall(r"\w+", body)), writer.pick("int", "int", "int", "uint")
    scalars = dict.fromkeys(["p", "q", "r", "w0", "w1", "w2", "inc", "pad", "flag", "bins"], "int")
    scalars |= dict.fromkeys("nmo", side) | {"wrap": "uint", "alpha": writer.T.removesuffix("4")}
    parameters = {}
    for name, (kind, role) in writer.arrays.items():
        parameters[name] = f"global {'const ' * (role != 'out')}{kind} *{name}"
        words.add(kind)
    parameters |= {name: f"{kind} {name}" for name, kind in scalars.items() if name in words}
    helpers = writer.expand(" ".join(text for name, text in HELPERS.items() if name in words))
    source = lay_out(f"{helpers} kernel void k({', '.join(parameters.values())}) {{ {body} }}")
    source = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" * (writer.T == "double") + source
    needs_block = bool(re.search("get_(local|group|num_groups)", source))
    return Case(source, [make_launch(writer, parameters, needs_block) for _ in range(3)])
