"""Putting out all that waits below a threshold, as one step that records what it may have cost."""

import numpy as np

from vortex_idl.domain.estimates import is_vague
from vortex_idl.generated.errors import Refused
from vortex_idl.generated.model import Change, EntityEdit, EntityFilter, Intent
from vortex_jacomytree.corpus import Corpus
from vortex_jacomytree.curation import decisions
from vortex_jacomytree.curation.fields import FieldEdits
from vortex_jacomytree.curation.steps import pluralised, step
from vortex_jacomytree.entity_filters import matching_entities
from vortex_jacomytree.review.listing import below, check_threshold
from vortex_jacomytree.review.orders import waiting_mask
from vortex_jacomytree.review.ranker import ranker_of
from vortex_jacomytree.wave_views import in_wave


def put_out_below(corpus: Corpus, threshold: float, among: EntityFilter, intent: Intent) -> Change:
    """Call it without the lock."""
    check_threshold(threshold)
    order = ranker_of(in_wave(corpus, "")).fresh()
    with corpus.lock, step(corpus, intent) as change:
        if not order.learned:
            raise Refused(f"Nothing was put out. {order.message}")
        before = corpus.status.values.copy()
        ids = np.flatnonzero(matching_entities(corpus, among) & below(order, threshold, before))
        estimate, fields = order.estimate(ids), FieldEdits(corpus)
        change.entities = ids.tolist()
        fields.add(change.entities, EntityEdit(status="OUT"))
        fields.write()
        decisions.record(corpus, intent, before, change.entities, decisions.CUTOFF)
        corpus.db.run(
            "INSERT INTO cutoffs VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(corpus.journal.step, threshold, len(ids)),
            *(int(waiting_mask(before).sum()), order.reviewed),
            *(
                (estimate.expected, estimate.low, estimate.high)
                if estimate
                else (None, 0, len(ids))
            ),
        )
        if not estimate:
            cost = "it is too early to tell how many belong"
        elif is_vague(estimate.low, estimate.high, len(ids)):
            cost = f"anywhere from {estimate.low:,} to {estimate.high:,} may belong"
        else:
            cost = f"about {estimate.expected:,} may belong ({estimate.low:,} to {estimate.high:,})"
        entities = pluralised(len(ids), "entity", "entities")
        change.summary = f"Put out {entities} with likely below {threshold:g}: {cost}"
    return change
