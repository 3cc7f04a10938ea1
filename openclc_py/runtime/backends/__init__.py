"""One module for each kind of driver. Nothing above them calls a driver directly."""
