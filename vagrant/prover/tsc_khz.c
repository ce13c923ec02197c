/* Prints the rate of the time stamp counter in kHz. /proc/cpuinfo has the rate of the moment instead. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(void) {
    double start = milliseconds();
    unsigned long long ticks = __rdtsc();
    usleep(300000);
    ticks = __rdtsc() - ticks;
    printf("%.0f\n", ticks / (milliseconds() - start));
}
