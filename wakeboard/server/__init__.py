"""Running the app as a server: its port, storage, processes, logs and shutdown."""
