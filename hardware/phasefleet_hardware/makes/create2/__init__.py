"""iRobot Create 2, and the Roombas that speak its Open Interface."""
