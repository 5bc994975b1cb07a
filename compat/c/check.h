// The assertions that the C and C++ programs share.

#ifndef CHECK_H
#define CHECK_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// What the program is at, for the message of a failure.
static char context[200];

static inline void expect_near(double actual, double expected, const char *what, const char *file,
                               int line) {
  if (!(fabs(actual - expected) <= 1e-4 * fabs(expected) + 1e-6)) {
    fprintf(stderr, "%s:%d: %s is %g, not %g. %s\n", file, line, what, actual, expected, context);
    exit(1);
  }
}

#define IS(actual, expected) expect_near(actual, expected, #actual, __FILE__, __LINE__)
#define HOLDS(condition) expect_near(!!(condition), 1, #condition, __FILE__, __LINE__)
#define OK(call) expect_near(call, EDGEDAG_OK, #call, __FILE__, __LINE__)

// A C struct with its size, and with zero in each field that is not named.
#define SIZED(type, ...) ((edgedag_##type){.size = sizeof(edgedag_##type), __VA_ARGS__})

#endif
