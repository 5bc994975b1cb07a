// The firmware's job as a Linux program: job PROBLEM.postcard MODEL EVALUATIONS EVENTS

#include "job.h"

#include <stdio.h>
#include <stdlib.h>

static uint8_t problem[1 << 22];
static EDGEDAG_WORKSPACE(workspace, 1 << 24);
static uint32_t placement[1 << 16];

void write_bytes(const char *bytes, size_t length) { fwrite(bytes, 1, length, stdout); }

void feed_watchdog(void) {}

int main(int argc, char **argv) {
  FILE *file = argc == 5 ? fopen(argv[1], "rb") : NULL;
  if (file == NULL) {
    fputs("usage: job PROBLEM.postcard MODEL EVALUATIONS EVENTS\n", stderr);
    return 2;
  }
  const struct job job = {
      .problem = problem,
      .problem_end = problem + fread(problem, 1, sizeof problem, file),
      .workspace = workspace,
      .workspace_bytes = sizeof workspace,
      .placement = placement,
      .most_replicas = sizeof placement / sizeof *placement,
      .model = (uint32_t)strtoul(argv[2], NULL, 10),
      .evaluations = strtoull(argv[3], NULL, 10),
      .events = strtoull(argv[4], NULL, 10),
  };
  fclose(file);
  const edgedag_result result = run_job(&job);
  if (result != EDGEDAG_OK) {
    fprintf(stderr, "%s: %s\n", argv[1], edgedag_message(result));
  }
  return result == EDGEDAG_OK ? 0 : 2;
}
