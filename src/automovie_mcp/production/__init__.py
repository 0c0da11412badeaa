"""A production on disk, and the services that compile, show, review and deliver it."""
