"""Quality and speed beside the peers. Not shipped."""
