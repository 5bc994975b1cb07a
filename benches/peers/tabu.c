// Robust tabu search (Taillard, "Robust taboo search for the quadratic assignment problem", 1991),
// for symmetric flows and distances. It shares no code with the engine.
//
// usage: tabu SECONDS TARGET SEED
// It reads the size, the flows and the distances, and counts each pair of facilities once. It
// prints the CPU seconds and the cost of each better assignment, and on the last line the best
// assignment.

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// The settings of Taillard's own program. A move stays tabu for up to TENURE * size iterations, and
// usually for far fewer. One that has not been made for ASPIRATION * size * size is forced.
enum { TENURE = 8, ASPIRATION = 5 };
// Reading the clock is a system call, so it is read only after about this many swaps are priced.
enum { SWAPS_PER_CLOCK = 100000 };
// A cost that is lower by less than this part is rounding error.
static const double RESOLUTION = 1e-10;

static int size;
static int *location;
// The distances are kept between facilities, not locations, so that every loop runs along a row.
static double *flow, *distance;
// For facilities i < j, by how much swapping them changes the cost.
static double *delta;
// The iteration until which facility i may not go to the location where facility j now is, and the
// transpose of that.
static long *tabu, *tabu_transposed;

#define AT(matrix, i, j) (matrix)[(i)*size + (j)]
#define SWAP(type, one, other)                                                                     \
  do {                                                                                             \
    const type kept = (one);                                                                       \
    (one) = (other);                                                                               \
    (other) = kept;                                                                                \
  } while (0)

static double seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

static void *allocate(int count, size_t each) {
  void *memory = calloc((size_t)count, each);
  if (!memory) {
    exit(1);
  }
  return memory;
}

static double *read_matrix(void) {
  double *matrix = allocate(size * size, sizeof *matrix);
  for (int cell = 0; cell < size * size; cell++) {
    if (scanf("%lf", &matrix[cell]) != 1) {
      exit(2);
    }
  }
  return matrix;
}

static double price(int i, int j) {
  double change = 2 * AT(flow, i, j) * AT(distance, i, j);
  for (int k = 0; k < size; k++) {
    change += (AT(flow, i, k) - AT(flow, j, k)) * (AT(distance, j, k) - AT(distance, i, k));
  }
  return change;
}

static void exchange(int r, int s) {
  SWAP(int, location[r], location[s]);
  for (int k = 0; k < size; k++) {
    SWAP(double, AT(distance, r, k), AT(distance, s, k));
    SWAP(long, AT(tabu_transposed, r, k), AT(tabu_transposed, s, k));
  }
  for (int k = 0; k < size; k++) {
    SWAP(double, AT(distance, k, r), AT(distance, k, s));
    SWAP(long, AT(tabu, k, r), AT(tabu, k, s));
  }
}

// After r and s are exchanged, a swap of two others is repriced in constant time.
static void reprice(int r, int s, double *restrict flows, double *restrict distances) {
  for (int k = 0; k < size; k++) {
    flows[k] = AT(flow, r, k) - AT(flow, s, k);
    distances[k] = AT(distance, s, k) - AT(distance, r, k);
  }
  for (int i = 0; i < size; i++) {
    for (int j = i + 1; j < size; j++) {
      AT(delta, i, j) += (flows[i] - flows[j]) * (distances[i] - distances[j]);
    }
  }
  for (int k = 0; k < size; k++) {
    *(k < r ? &AT(delta, k, r) : &AT(delta, r, k)) = price(k, r);
    *(k < s ? &AT(delta, k, s) : &AT(delta, s, k)) = price(k, s);
  }
}

// The best swap that is aspired, or else the best that is not tabu. Returns 0 if all are tabu.
static int choose(long iteration, double record, int *r, int *s) {
  const long forgotten = iteration - (long)ASPIRATION * size * size;
  double least = DBL_MAX;
  int has_aspired = 0;
  for (int i = 0; i < size; i++) {
    for (int j = i + 1; j < size; j++) {
      const long one = AT(tabu, i, j), other = AT(tabu_transposed, i, j);
      const long until = one < other ? one : other;
      const double change = AT(delta, i, j);
      if (change >= least && until >= forgotten) {
        continue;
      }
      const int aspired = until < forgotten || change < record;
      if (aspired ? !has_aspired || change < least : !has_aspired && until < iteration) {
        least = change, has_aspired = aspired, *r = i, *s = j;
      }
    }
  }
  return least < DBL_MAX;
}

static void forbid(int facility, int holder, long iteration) {
  const double draw = drand48();
  AT(tabu, facility, holder) = AT(tabu_transposed, holder, facility) =
      iteration + (long)(draw * draw * draw * TENURE * size);
}

int main(int count, char **arguments) {
  if (count != 4 || scanf("%d", &size) != 1 || size < 2) {
    fputs("usage: tabu SECONDS TARGET SEED\n", stderr);
    return 2;
  }
  const double limit = atof(arguments[1]), target = atof(arguments[2]);
  srand48(atol(arguments[3]));
  flow = read_matrix(), distance = read_matrix();
  const double started = seconds();

  delta = allocate(size * size, sizeof *delta);
  tabu = allocate(size * size, sizeof *tabu);
  tabu_transposed = allocate(size * size, sizeof *tabu);
  location = allocate(size, sizeof *location);
  int *best = allocate(size, sizeof *best);
  double *scratch = allocate(2 * size, sizeof *scratch), cost = 0, best_cost = DBL_MAX;
  for (int i = 0; i < size; i++) {
    location[i] = i;
  }
  for (int i = 0; i < size; i++) {
    exchange(i, i + (int)(drand48() * (size - i)));
  }
  for (int i = 0; i < size; i++) {
    for (int j = 0; j < size; j++) {
      // The entries differ, so that they do not all fall due for aspiration at once.
      AT(tabu, i, j) = AT(tabu_transposed, j, i) = -(i * size + j);
      AT(delta, i, j) = price(i, j);
      cost += AT(flow, i, j) * AT(distance, i, j) / 2;
    }
  }

  const long between_clocks = 1 + 2 * SWAPS_PER_CLOCK / (size * size);
  for (long iteration = 1; best_cost > target; iteration++) {
    if (cost < best_cost * (1 - RESOLUTION)) {
      best_cost = cost;
      for (int i = 0; i < size; i++) {
        best[i] = location[i];
      }
      printf("%.6f %.12g\n", seconds() - started, cost);
    }
    if (iteration % between_clocks == 0 && seconds() - started >= limit) {
      break;
    }
    int r = 0, s = 0;
    if (choose(iteration, best_cost * (1 - RESOLUTION) - cost, &r, &s)) {
      cost += AT(delta, r, s);
      exchange(r, s);
      forbid(r, s, iteration);
      forbid(s, r, iteration);
      reprice(r, s, scratch, scratch + size);
    }
  }
  for (int i = 0; i < size; i++) {
    printf("%d%c", best[i], i + 1 < size ? ' ' : '\n');
  }
  return 0;
}
