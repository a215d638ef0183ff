hawser_program(hawser-planted-fault DEPS absl::synchronization)
