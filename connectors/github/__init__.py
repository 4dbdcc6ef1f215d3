"""GitHub webhooks and the REST backfill."""
