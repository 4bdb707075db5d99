"""What the commands do: each module joins ingest, graphdb and ml for one job."""
