"""GCtronic e-puck 1 and 2, in the advanced sercom protocol."""
