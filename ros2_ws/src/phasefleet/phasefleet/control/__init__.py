"""What one robot computes in a tick. Nodes call these functions; the batch engine compiles them."""
