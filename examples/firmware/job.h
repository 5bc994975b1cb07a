// The job: decode a problem, solve it, simulate the plan, and print both. It uses no heap and no
// stdio, so the same code runs on a microcontroller (main.c) and under Linux (linux.c).

#ifndef JOB_H
#define JOB_H

#include <edgedag.h>

struct job {
  const uint8_t *problem;
  const uint8_t *problem_end;
  void *workspace;
  size_t workspace_bytes;
  uint32_t *placement;
  size_t most_replicas;
  uint32_t model;
  uint64_t evaluations;
  // 0 to leave out all simulation.
  uint64_t events;
};

edgedag_result run_job(const struct job *job);

void print_text(const char *text);
void print_number(uint64_t number);

// The platform supplies these two.
void write_bytes(const char *bytes, size_t length);
void feed_watchdog(void);

#endif
