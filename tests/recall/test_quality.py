"""Recall on the public benchmarks does not fall below what is promised."""

from statistics import mean

import pytest

from benchmarks.recall_data import beam, locomo
from memwell import Memory
from tests.support import shared


@pytest.mark.parametrize(("read", "floor"), [(locomo, 0.80), (beam, 0.56)])
def test_turn_recall_at_ten(tmp_path, read, floor):
    shares = []
    for conversation in read(shared(f"recall/{read.__name__}")):
        with Memory(tmp_path / conversation.name) as memory:
            memory.log_many(conversation.events)
            for question, _, evidence in conversation.probes:
                if evidence:
                    found = {hit.id for hit in memory.recall(question, k=10, layer="stm")}
                    shares.append(len(found & evidence) / len(evidence))
    assert mean(shares) >= floor
