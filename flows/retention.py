"""The flow that compresses old partitions and expires what is configured to."""

from prefect import flow

from memwell.flows.steps import running, step
from memwell.pipeline.store import Store
from memwell.pipeline.upkeep.retention import apply_retention

retain = step(apply_retention)


@flow(name="memwell-retention", persist_result=False)
def retention_flow(home: str) -> None:
    with Store(home) as store, running(store):
        retain(store)
