"""Reviewing: what is owed, the worksheet for it, and the ledger of verdicts."""
