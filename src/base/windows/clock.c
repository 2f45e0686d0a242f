#include "base/clock.h"

#include "base/windows/win32.h"

#include <math.h>

double clock_now(void) {
  LARGE_INTEGER ticks, rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return (double)ticks.QuadPart / (double)rate.QuadPart;
}

// Sleep() rounds up to the system's tick, of 16 ms.
void clock_sleep(double seconds) {
  enum { HIGH_RESOLUTION = 2 };
  HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
  LARGE_INTEGER from_now = {.QuadPart = -(LONGLONG)(1e7 * seconds)};
  if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE))
    WaitForSingleObject(timer, INFINITE);
  else
    Sleep((DWORD)ceil(1e3 * seconds));
  if (timer) CloseHandle(timer);
}
