hawser_test(work_test DEPS hawser_work)
