"""The engines that are Python libraries. Each turns a program into a log."""
