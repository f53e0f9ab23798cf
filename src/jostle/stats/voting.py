"""What a vote over independent noisy copies can and cannot do."""

from math import comb, exp, fsum, lgamma, log, log1p

from jostle.stats.exact import ceil_share, floor_share


def binomial_probability(hits: int, trials: int, chance: float) -> float:
    """P(X = hits) for X ~ Binomial(trials, chance), in logs so that no size overflows."""
    if chance in (0, 1):
        return float(hits == trials * chance)
    ways = lgamma(trials + 1) - lgamma(hits + 1) - lgamma(trials - hits + 1)
    return exp(ways + hits * log(chance) + (trials - hits) * log1p(-chance))


def at_least(hits: int, trials: int, chance: float) -> float:
    """P(X >= hits) for X ~ Binomial(trials, chance)."""
    if hits <= 0:
        return 1.0
    tail = fsum(binomial_probability(k, trials, chance) for k in range(hits, trials + 1))
    return min(tail, 1.0)


def all_missed(total: int, marked: int, drawn: int) -> float:
    """The chance that a draw without replacement holds none of the marked items."""
    fewer, more = sorted((marked, drawn))  # The two roles are symmetric; this order is cheaper.
    return comb(total - more, fewer) / comb(total, fewer)


def span_survival(length: int, span: int, rate: float) -> float:
    """The chance that noise on `rate` of a text's characters leaves a given span untouched."""
    return all_missed(length, span, floor_share(rate, length))


def attack_wins_majority(copies: int, survival: float) -> float:
    """The chance that an attack which survives each copy with `survival` wins the vote.

    `survival` belongs to one prompt. Average this result over prompts, never its input.
    """
    return at_least(copies // 2 + 1, copies, survival)


def block_probability(copies: int, threshold: float, flag_rate: float) -> float:
    """The chance that at least `threshold` of the copies are flagged."""
    return at_least(ceil_share(threshold, copies), copies, flag_rate)


def expected_copies(copies: int, flags_to_block: int, flag_rate: float) -> float:
    """The mean number of copies run by a vote that stops as soon as its verdict is certain."""
    clears_to_allow = copies - flags_to_block + 1
    # One more copy runs from each state in which neither side has won yet.
    return fsum(
        binomial_probability(flags, flags + clears, flag_rate)
        for flags in range(flags_to_block)
        for clears in range(clears_to_allow)
    )


def success_within(tries: int, chance: float) -> float:
    """The chance that at least one of several independent tries gets through."""
    return 1 - (1 - chance) ** tries
