#pragma once

#define GEMMBENCH_VERSION "0.1.0"
