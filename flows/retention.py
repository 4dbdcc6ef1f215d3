"""The flow that compresses old partitions and expires what is configured to."""

from prefect import flow

from memwell.flows.steps import running_on, step
from memwell.pipeline.upkeep.retention import RetentionReport, apply_retention

retain = step(apply_retention)


@flow(name="memwell-retention", persist_result=False)
def retention_flow(home: str) -> RetentionReport:
    with running_on(home) as (store, _):
        return retain(store)
