hawser_library(hawser_options DEPS hawser_base)
