"""An HTTP server that puts a guard between unchanged clients and a model server."""
