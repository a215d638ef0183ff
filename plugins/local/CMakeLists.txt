hawser_library(hawser_local RECURSE DEPS hawser_server)
hawser_program(hawser-local DEPS hawser_local)
