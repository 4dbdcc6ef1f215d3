"""The process of one scheduled flow run. Its memory goes back to the system when it ends."""

import sys
from uuid import UUID

from memwell.flows.app.daemon.children import die_with_parent
from memwell.flows.app.daemon.supervision import describe, say


def _execute(run_id: UUID) -> None:
    die_with_parent()

    from prefect.exceptions import TerminationSignal
    from prefect.flow_engine import load_flow_and_flow_run, run_flow

    from memwell.flows.consolidate import Refreshed
    from memwell.flows.steps import StepFailed

    run, flow = load_flow_and_flow_run(run_id)
    try:
        result = run_flow(flow, flow_run=run)
    except StepFailed as failure:
        say(f"{flow.name} failed, and will run again on schedule: {describe(failure.error)}")
    except TerminationSignal:
        pass  # The daemon is stopping. The next run takes up the work.
    else:
        for warning in result.consolidated.warnings if isinstance(result, Refreshed) else ():
            say(f"warning: {warning}")


if __name__ == "__main__":
    _execute(UUID(sys.argv[1]))
