"""What a run is told, so that it can start without searching. It is worked out when it is read."""
