hawser_add_subdirectories(.)
hawser_library(hawser_aws
  DEPS hawser_aws_credentials hawser_aws_instances hawser_aws_load_balancers hawser_aws_routes
       hawser_aws_volumes)
hawser_program(hawser-aws DEPS hawser_aws)
