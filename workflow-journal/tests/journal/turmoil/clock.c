/* Preloaded, this shifts the system's clock for one process: by as many seconds as the target of the
   symbolic link $CLOCK_SHIFT says. The monotonic clock runs on, as it does when a clock is set. */

#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time) {
    char seconds[32] = "";
    int result = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME && readlink(getenv("CLOCK_SHIFT"), seconds, sizeof seconds - 1) > 0)
        time->tv_sec += atol(seconds);
    return result;
}
