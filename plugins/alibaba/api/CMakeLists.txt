hawser_library(hawser_alibaba_api DEPS hawser_cloud PRIVATE_DEPS OpenSSL::Crypto)
