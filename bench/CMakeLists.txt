# Benchmarks. They land in the build tree's bench/, apart from what is installed.
