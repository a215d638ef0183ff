hawser_library(hawser_aws_query DEPS hawser_aws_config PRIVATE_DEPS pugixml::pugixml)
