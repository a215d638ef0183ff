hawser_library(hawser_kube_config DEPS hawser_base hawser_http PRIVATE_DEPS OpenSSL::Crypto)
