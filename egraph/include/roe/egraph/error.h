#pragma once

#include "roe/support/error.h"
