# Host applications, written on the public API alone.
