/* Signals: none leaves a temporary file behind, and none ends in exit status 0. */
#include <signal.h>
#include <stdatomic.h>

#include "cli.h"

static atomic_bool interrupted;

static void die(int signal_number) {
  cli_remove_temporaries();
  sigaction(signal_number, &(struct sigaction){.sa_handler = SIG_DFL}, nullptr);
  raise(signal_number);
}

void cli_catch_signals() {
  /* Ignored, these two become write errors, which are reported and cleaned up after. */
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
    struct sigaction given;
    sigaction(fatal[i], nullptr, &given);
    /* One that is ignored, as under nohup, stays so. */
    if (given.sa_handler == SIG_DFL)
      sigaction(fatal[i], &(struct sigaction){.sa_handler = die}, nullptr);
  }
}

static void on_interrupt(int signal_number) {
  if (atomic_exchange(&interrupted, true)) die(signal_number);
}

static bool was_interrupted(void *context) {
  (void)context;
  return atomic_load(&interrupted);
}

void cli_cancel_on_interrupt(berth_search_options *search) {
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
            nullptr);
  search->cancel = was_interrupted;
}

void cli_die_if_interrupted() {
  if (atomic_load(&interrupted)) die(SIGINT);
}
