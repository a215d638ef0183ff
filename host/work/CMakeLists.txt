hawser_library(hawser_work DEPS hawser_base)
