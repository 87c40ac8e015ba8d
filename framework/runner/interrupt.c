// SPDX-License-Identifier: GPL-2.0-or-later
/* Notes the signals that end a run. */
#include "runner/interrupt.h"

#include <signal.h>

#include "workload/execute.h"

static volatile sig_atomic_t received;

static void note(int signal_number)
{
	received = signal_number;
	zt_workload_interrupt();
}

void zt_interrupt_watch(bool second_kills)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };

	for (size_t i = 0; i < ZT_COUNT(signals); i++) {
		struct sigaction action = { .sa_handler = note, .sa_flags = SA_RESTART };
		struct sigaction old;

		/* Under nohup a hang-up stays ignored. */
		if (signals[i] == SIGHUP && !sigaction(SIGHUP, NULL, &old) &&
		    old.sa_handler == SIG_IGN)
			continue;
		if (second_kills && signals[i] != SIGPIPE)
			action.sa_flags |= (int)SA_RESETHAND;
		sigaction(signals[i], &action, NULL);
	}
}

int zt_interrupted(void)
{
	return received;
}

int zt_interrupt_check(struct zt_error *err)
{
	if (received == SIGPIPE)
		return zt_fail(err, -EINTR, "stopped, as the pipe for the output was closed");
	return received ? zt_fail(err, -EINTR, "interrupted") : 0;
}
