# The pdrt command.
