hawser_library(hawser_serving
  DEPS hawser_base hawser_http hawser_kube_client hawser_options OpenSSL::SSL
  PRIVATE_DEPS Boost::headers)
