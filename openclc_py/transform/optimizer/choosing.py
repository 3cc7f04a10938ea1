"""Decides which of the optimizer's offers a build gets, and in what order."""

import re

from openclc_py.options import EVERY_VARIANT, NO_VARIANT, Options
from openclc_py.transform.optimizer.offers import Offer
from openclc_py.tuning import Choice


def choose(offers: list[Offer], options: Options, tuned: list[Choice]) -> list[Offer]:
    """Each entry has all its guards. A launch takes the first whose guards hold."""
    if options.trial == NO_VARIANT:
        return []
    if options.trial == EVERY_VARIANT:
        return [each for each in offers if each.entry.rewrites]
    device, _, number = options.trial.rpartition(" ")
    if number.isdigit():
        own = [each for each in offers if each.device in ("", device) and each.entry.rewrites]
        return [_guarded(each, device) for each in own[int(number) :][:1]]
    chosen = []
    for choice in tuned:
        named = (each for each in offers if each.entry.name == choice.variant)
        if offer := next(named, None):
            chosen.append(_guarded(offer, *choice.guards))
    wanted = (each for each in offers if each.wanted is not None and _can_hold(each.wanted))
    return chosen + [_guarded(each, each.device, *each.wanted or ()) for each in wanted]


def _can_hold(guards: tuple[str, ...]) -> bool:
    """One that is all numbers, as for a loop with a fixed count, is settled already."""
    return all(eval(guard) for guard in guards if not re.search("[a-z]", guard))


def _guarded(offer: Offer, *guards: str) -> Offer:
    merged = dict.fromkeys(filter(None, (*guards, *offer.entry.guards)))
    return offer._replace(entry=offer.entry._replace(guards=tuple(merged)))
