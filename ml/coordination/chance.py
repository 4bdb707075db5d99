"""How often a group would arise if the log's acts were dealt to its accounts at random.

Every thing keeps its acts and their times, and every account its number of acts. A group is one of very many that could
have been chosen, and so are its occasions: a weighted Bonferroni bound allows for both.
"""

import numpy as np
import polars as pl
from scipy.special import gammaln

from fauxward.core.tables import Array
from fauxward.ml.coordination.log import Log
from fauxward.ml.coordination.occasions import Occasions
from fauxward.ml.coordination.pairs import neighbours
from fauxward.ml.coordination.tails import log_choose

SIZE_CLASSES = 4  # an allowance for having looked at occasions of every size
SMALL = 5  # accounts; fewer must meet three times, and more twice
c = pl.col


def moments_by_size(log: Log, window: int) -> Array:
    """For each number of acts, about how often at least so many were done on one thing within the window."""
    acts = np.bincount(neighbours(log, window, None)[1])
    return np.cumsum((acts / np.arange(len(acts)).clip(1))[::-1])[::-1].clip(1)


def by_chance(log: Log, occasions: Occasions, moments: Array, unseen: int = 0) -> pl.DataFrame:
    """Each `group`, its `log_chance`, and the `expected` number of occasions as well attended as its middle one.

    With `unseen`, as if the log had so many more acts of other accounts.
    """
    fullest_first = occasions.acts.join(occasions.table.select("occasion", "present", "size"), "occasion")
    fullest_first = fullest_first.sort("present", "size", "occasion", "act", descending=[True, False, False, False])
    visits = fullest_first.unique("sitting", keep="first", maintain_order=True)
    visits = visits.unique(["occasion", "user"], keep="first").sort("occasion", "user")
    visits = visits.with_columns(log_share=np.log(log.activity[visits["user"].to_numpy()] / (len(log) + unseen)))
    members = visits.unique("user").sort("user").group_by("group").agg(accounts=pl.len(), choice=-c.log_share.sum())
    each = visits.group_by("occasion", maintain_order=True).agg(c("group", "size").first(), c.log_share.sum(), pl.len())
    each = each.join(members, "group", maintain_order="left")
    size, present, accounts = (each[name].to_numpy().astype(int) for name in ("size", "len", "accounts"))
    seatings = gammaln(size + 1) - gammaln(size - present + 1) + log_choose(accounts, present)
    as_large = SIZE_CLASSES * moments[size.clip(max=len(moments) - 1)]
    each = each.with_columns(log_expected=c.log_share + seatings + np.log(as_large))
    # The occasions come in any order, hence the factorial; one that chance explains is left out.
    surprise = c.log_expected.sort() - pl.int_range(1, pl.len() + 1).log()
    repeated = (c.len > 1).sum().over("group") >= pl.when(c.accounts < SMALL).then(3).otherwise(2)
    groups = (
        each.filter(repeated)
        .group_by("group")
        .agg(c("accounts", "choice").first(), surprise=surprise.cum_sum().min(), expected=c.log_expected.median().exp())
    )
    log_chance = c.surprise + c.choice - gammaln(groups["accounts"].to_numpy() + 1)
    return groups.select("group", "expected", log_chance=log_chance)
