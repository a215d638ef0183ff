hawser_library(hawser_cloud DEPS hawser_base hawser_http hawser_server PRIVATE_DEPS OpenSSL::Crypto)
