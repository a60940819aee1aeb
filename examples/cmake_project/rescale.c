/* Asks the C library what 10 x 1 / 2^2 rounds to. */

#include <mlasim/mlasim.h>
#include <stdio.h>

int main(void) {
  long long even, away;
  if (mlasim_rescale(10, 1, 2, "ties-to-even", &even) != MLASIM_OK ||
      mlasim_rescale(10, 1, 2, "ties-away", &away) != MLASIM_OK) {
    fprintf(stderr, "error: %s\n", mlasim_message());
    return 2;
  }
  printf("ties-to-even %lld, ties-away %lld\n", even, away);
  return 0;
}
