"""What `build.py` calls: toolchain set-up, the asset build and the checks."""
