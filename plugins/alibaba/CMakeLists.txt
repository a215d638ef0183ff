hawser_add_subdirectories(.)
hawser_library(hawser_alibaba DEPS hawser_alibaba_api hawser_alibaba_load_balancers)
hawser_program(hawser-alibaba LINKS hawser-alicloud hawser-alibabacloud DEPS hawser_alibaba)
