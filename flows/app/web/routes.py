"""Adds the page, the JSON API and the metrics to the daemon's app, which guards them."""

from fastapi import FastAPI

from memwell.flows.app.web.page import FILES, page_router
from memwell.pipeline.store import Store

SHELL_PATHS = frozenset(FILES)


def mount(app: FastAPI, store: Store, recaller: object) -> None:
    app.state.store, app.state.recaller = store, recaller
    app.include_router(page_router())
