// The precompiled headers of the test suites.
#pragma once

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "precompiled.h"
