#define _POSIX_C_SOURCE 200809L
#include "doctor.h"

#include "report.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static const char help[] =
    "Usage: weft doctor [--json] [--timeout SECONDS]\n"
    "\n"
    "Tries each device in a process of its own, and says how to mend what is wrong. It changes nothing.\n"
    "  --json             give the findings as JSON, for a bug report\n"
    "  --timeout SECONDS  how long a device may take (default: 60)\n"
    "\n"
    "The exit status is 0, 1 if there is a problem, or 2 for wrong usage.\n";

static volatile sig_atomic_t received_signal;

static void note_signal(int number) { received_signal = number; }

static bool has_signal(void *context) {
  (void)context;
  return received_signal;
}

// A child is in a process group of its own, which the terminal's signals miss. So they are held until it has
// been stopped.
static bool diagnose(const char *self, double seconds, weft_diagnosis **out) {
  static const int signals[] = {SIGINT, SIGTERM,
#ifdef SIGHUP
                                SIGHUP
#endif
  };
  for (size_t i = 0; i < sizeof signals / sizeof signals[0]; i++)
    if (signal(signals[i], note_signal) == SIG_IGN) signal(signals[i], SIG_IGN);
  weft_set_interrupt_handler(has_signal, NULL);
  weft_status status =
      weft_diagnose((const char *[]){self, "doctor", "--child", NULL}, NULL, seconds, 0, out);
  if (received_signal) {
    signal(received_signal, SIG_DFL);
    raise(received_signal);
  }
  return succeeded(status);
}

static bool parse(char **word, bool *wants_json, double *seconds) {
  for (; *word; word++) {
    if (strcmp(*word, "--json") == 0) {
      *wants_json = true;
      continue;
    }
    bool is_joined = strncmp(*word, "--timeout=", strlen("--timeout=")) == 0;
    if (!is_joined && strcmp(*word, "--timeout") != 0)
      return complain("`weft doctor` has no use for '%s'", *word);
    const char *value = is_joined ? strchr(*word, '=') + 1 : *++word;
    if (!value) return complain("--timeout needs a value");
    char *end = NULL;
    *seconds = strtod(value, &end);
    if (*end || !(*seconds > 0))
      return complain("--timeout takes a number of seconds above 0, not '%s'", value);
  }
  return true;
}

int doctor_main(int argc, char **argv) {
  if (argc == 5 && strcmp(argv[2], "--child") == 0) return !succeeded(weft_diagnose_child(argv[3], argv[4]));
  if (argc > 2 && (strcmp(argv[2], "--help") == 0 || strcmp(argv[2], "-h") == 0))
    return fputs(help, stdout) < 0;
  bool wants_json = false;
  double seconds = 60;
  if (!parse(argv + 2, &wants_json, &seconds)) {
    fputs("Try `weft doctor --help`.\n", stderr);
    return EXIT_USAGE;
  }

  weft_diagnosis *diagnosis = NULL;
  if (!diagnose(argv[0], seconds, &diagnosis)) return EXIT_FAILURE;
  bool is_written =
      fputs(wants_json ? diagnosis->json : diagnosis->report, stdout) >= 0 && fflush(stdout) == 0;
  if (!is_written) complain("cannot write the results: %s", strerror(errno));
  bool is_healthy = diagnosis->problem_count == 0;
  weft_diagnosis_free(diagnosis);
  return is_written && is_healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}
