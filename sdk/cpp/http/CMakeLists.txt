hawser_library(hawser_http DEPS hawser_base PRIVATE_DEPS CURL::libcurl)
