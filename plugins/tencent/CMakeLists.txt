hawser_library(hawser_tencent RECURSE DEPS hawser_cloud)
hawser_program(hawser-tencent LINKS hawser-tencentcloud DEPS hawser_tencent)
