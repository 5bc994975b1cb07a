/* Slow links for a kernel without netem: copies packets between TUN devices, late.
 *
 * Each line of standard input makes or changes one direction of a link:
 *     FROM_FD TO_FD DELAY_MS MBIT_PER_S
 * A packet waits its turn, is sent at that rate, and arrives after that delay, as under netem.
 * The program ends with its input. */
#define _GNU_SOURCE
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { MOST_LANES = 512, QUEUE_PACKETS = 4096, MTU = 1500, ETHERNET_HEADER = 14 };

typedef struct {
  int64_t due;
  size_t length;
  char bytes[MTU];
} Packet;

typedef struct {
  int to;
  double delay_ns, ns_per_byte;
  int64_t free_at;
  size_t head, tail;
  Packet *queue;
} Lane;

/* Entry 0 is standard input. */
static struct pollfd inputs[MOST_LANES] = {{.fd = STDIN_FILENO, .events = POLLIN}};
static Lane lanes[MOST_LANES];
static nfds_t count = 1;

static int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static int configure(void) {
  char line[128];
  int from, to;
  double delay_ms, mbps;
  if (!fgets(line, sizeof line, stdin) ||
      sscanf(line, "%d %d %lf %lf", &from, &to, &delay_ms, &mbps) != 4)
    return 0;
  nfds_t at = 1;
  while (at < count && inputs[at].fd != from)
    at++;
  if (at == count) {
    if (count == MOST_LANES || !(lanes[at].queue = calloc(QUEUE_PACKETS, sizeof(Packet))))
      return 0;
    inputs[count++] = (struct pollfd){.fd = from, .events = POLLIN};
  }
  lanes[at].to = to;
  lanes[at].delay_ns = delay_ms * 1e6;
  lanes[at].ns_per_byte = 8e3 / mbps;
  return 1;
}

static void take(int from, Lane *lane) {
  for (int taken = 0; taken < 64; taken++) {
    Packet *packet = &lane->queue[lane->tail % QUEUE_PACKETS];
    ssize_t length = read(from, packet->bytes, MTU);
    if (length <= 0)
      return;
    if (lane->tail - lane->head == QUEUE_PACKETS - 1)
      continue;
    int64_t now = now_ns(), start = now > lane->free_at ? now : lane->free_at;
    lane->free_at = start + (int64_t)((double)(length + ETHERNET_HEADER) * lane->ns_per_byte);
    packet->due = lane->free_at + (int64_t)lane->delay_ns;
    packet->length = (size_t)length;
    lane->tail++;
  }
}

/* Returns when the lane's next packet is due. */
static int64_t deliver(Lane *lane, int64_t now) {
  for (; lane->head != lane->tail; lane->head++) {
    Packet *packet = &lane->queue[lane->head % QUEUE_PACKETS];
    if (packet->due > now)
      return packet->due;
    if (write(lane->to, packet->bytes, packet->length) < 0)
      perror("relay: a packet is lost");
  }
  return INT64_MAX;
}

int main(void) {
  /* Lines left in a buffer would never wake the loop. */
  setvbuf(stdin, NULL, _IONBF, 0);
  prctl(PR_SET_TIMERSLACK, 1);
  for (;;) {
    int64_t now = now_ns(), next = now + 999999999;
    for (nfds_t at = 1; at < count; at++) {
      int64_t due = deliver(&lanes[at], now);
      next = due < next ? due : next;
    }
    int64_t left = next - now_ns();
    struct timespec wait = {.tv_nsec = left > 0 ? left : 0};
    if (ppoll(inputs, count, &wait, NULL) <= 0)
      continue;
    for (nfds_t at = 1; at < count; at++)
      if (inputs[at].revents)
        take(inputs[at].fd, &lanes[at]);
    if (inputs[0].revents && !configure())
      return !feof(stdin);
  }
}
