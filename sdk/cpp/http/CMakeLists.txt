hawser_library(hawser_http RECURSE DEPS hawser_base PRIVATE_DEPS CURL::libcurl)
