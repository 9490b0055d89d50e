"""Whether blind checks show that answers meet a target, however often one looks."""

import math

# The chance of ever passing answers that only just miss the target. It falls fast below that.
RISK = 0.25
# The test is quickest for answers that make this share of the errors that the target allows.
HOPED_ERRORS = 0.4


def checks_needed(count: int, right: int, target: float) -> int:
    """How many more checks must be right to pass Wald's sequential test. 0 means passed.

    Below the target the likelihood ratio is a supermartingale, so by Ville's inequality it
    reaches 1 / RISK with a chance of at most RISK.
    """
    gain = math.log((1 - HOPED_ERRORS * (1 - target)) / target)
    evidence = right * gain + (count - right) * math.log(HOPED_ERRORS)
    return max(math.ceil((-math.log(RISK) - evidence) / gain), 0)
