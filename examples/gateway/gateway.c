// A gateway that re-plans. It gets a problem and then changes to it as postcard bytes, searches in
// steps between its other work, and sends back the moves. Its last good plan outlives a reset.

#include "gateway.h"

#include <edgedag.h>

enum { NODES = 33, OPERATORS = 25, STREAMS = 60, PINS = 8, BYTES = 3808 };
enum { MAX_MOVES = 4, EVALUATIONS = 20000, STEP = 50 };

#ifndef WORKSPACE_BYTES
#define WORKSPACE_BYTES EDGEDAG_MINIMAL_LIVE_SIZE(NODES, OPERATORS, STREAMS, PINS, BYTES)
#endif

#define TRY(call)                                                                                  \
  do {                                                                                             \
    const edgedag_result result = (call);                                                          \
    if (result != EDGEDAG_OK) {                                                                    \
      return result;                                                                               \
    }                                                                                              \
  } while (0)

static EDGEDAG_WORKSPACE(workspace, WORKSPACE_BYTES);
static edgedag_live *live;

#define BROKEN UINT32_MAX

// Which of the two pages has the last good state.
static unsigned kept;

static edgedag_result start_empty(void) {
  static const edgedag_capacity capacity = {.size = sizeof capacity,
                                            .nodes = NODES,
                                            .operators = OPERATORS,
                                            .streams = STREAMS,
                                            .pins = PINS,
                                            .bytes = BYTES};
  TRY(edgedag_live_init(workspace, sizeof workspace, &capacity, &live));
  TRY(edgedag_live_set(live, EDGEDAG_SETTINGS, "model", EDGEDAG_MODEL_THESIS));
  TRY(edgedag_live_set(live, EDGEDAG_SETTINGS, "evaluations", EVALUATIONS));
  TRY(edgedag_live_set(live, EDGEDAG_SETTINGS, "max_moves", MAX_MOVES));
  return edgedag_live_commit(live);
}

// A plan that breaks a limit counts as no result.
static edgedag_result search(void) {
  edgedag_outcome outcome = {.size = sizeof outcome};
  board_work(0);
  for (uint32_t done = 0; !done;) {
    TRY(edgedag_live_step(live, STEP, 0, &done));
    board_work(1);
  }
  TRY(edgedag_live_read_outcome(live, &outcome));
  return outcome.feasible ? EDGEDAG_OK : EDGEDAG_ERROR_NO_RESULT;
}

// The page's length comes last, so a reset in the middle leaves the other page as the latest.
static edgedag_result keep(uint32_t messages_done) {
  volatile struct page *page = &board_pages()[1 - kept];
  size_t length;
  page->length = 0;
  TRY(edgedag_live_encode(live, EDGEDAG_ENCODE_PROBLEM, board_pages()[1 - kept].bytes, PAGE_BYTES,
                          &length));
  page->messages_done = messages_done;
  page->length = (uint32_t)length;
  kept = 1 - kept;
  return EDGEDAG_OK;
}

// The bytes have a checksum, and a search that may move nothing shows that their plan still holds.
static edgedag_result restore(const struct page *page) {
  TRY(start_empty());
  TRY(edgedag_live_apply(live, page->bytes, page->length <= PAGE_BYTES ? page->length : 0));
  TRY(edgedag_live_commit(live));
  TRY(edgedag_live_set(live, EDGEDAG_SETTINGS, "max_moves", 0));
  TRY(search());
  return edgedag_live_rollback(live);
}

// The moves are sent only once the plan that they lead to is safe.
static edgedag_result replan(const uint8_t *message, size_t length, uint32_t number) {
  uint8_t *reply = board_pages()[2].bytes;
  size_t reply_length;
  TRY(edgedag_live_apply(live, message, length));
  TRY(search());
  TRY(edgedag_live_encode(live, EDGEDAG_ENCODE_MOVES, reply, PAGE_BYTES, &reply_length));
  TRY(edgedag_live_commit(live));
  TRY(keep(number));
  board_send(reply, reply_length);
  return EDGEDAG_OK;
}

// The other end has the header, so it gets a code. The words for all codes would take 2 KB.
static void refuse(edgedag_result result) {
  edgedag_error error = {.size = sizeof error};
  if (result != EDGEDAG_ERROR_NO_RESULT) {
    edgedag_live_last_error(live, &error);
  }
  board_refuse(result, error.key);
}

// Takes up the later of the stored states that is sound, or else starts empty. Returns the messages
// that have been seen.
static uint32_t boot(void) {
  const struct page *pages = board_pages();
  const unsigned later = pages[1].messages_done > pages[0].messages_done;
  for (unsigned nth = 0; nth < 2; nth++) {
    kept = later ^ nth;
    if (restore(&pages[kept]) == EDGEDAG_OK) {
      board_log("restored\n");
      return pages[kept].messages_done;
    }
  }
  kept = later;
  return start_empty() == EDGEDAG_OK ? pages[later].messages_done : BROKEN;
}

int run_gateway(void) {
  const uint32_t messages_done = boot();
  if (messages_done == BROKEN) {
    return 1;
  }
  uint32_t number = 0;
  for (const uint8_t *at = board_inbox(); board_inbox_end() - at >= 4;) {
    const size_t length = at[0] | at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
    const uint8_t *message = at + 4;
    if (length > (size_t)(board_inbox_end() - message)) {
      break;
    }
    at = message + length;
    if (++number <= messages_done) {
      continue;
    }
    // An empty message asks for a restart.
    if (length == 0 && keep(number) == EDGEDAG_OK) {
      board_reset();
    }
    const edgedag_result result = replan(message, length, number);
    if (result != EDGEDAG_OK) {
      refuse(result);
      edgedag_live_rollback(live);
    }
  }
  return 0;
}
