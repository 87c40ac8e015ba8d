// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps a list of temporary files and folders, and removes them. */
#include "base/temporary.h"

#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define OPEN_FOLDERS 16
#define WATCHER_STACK_BYTES (256UL << 10)

struct temporary {
	struct temporary *next;
	char *path;
};

/* Nothing is allocated under the lock, since running out of memory takes it too. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct temporary *temporaries;

void zt_temporary_add(const char *path)
{
	struct temporary *added = zt_alloc(1, sizeof(*added));

	added->path = zt_strdup(path);
	pthread_mutex_lock(&lock);
	added->next = temporaries;
	temporaries = added;
	pthread_mutex_unlock(&lock);
}

int zt_temporary_folder(const char *parent, char **path, struct zt_error *err)
{
	const char *usual = getenv("TMPDIR");
	int ret;

	if (!parent)
		parent = usual && *usual ? usual : "/tmp";
	*path = zt_format("%s%szonetest.XXXXXX", parent, zt_ends_with(parent, "/") ? "" : "/");
	if (mkdtemp(*path)) {
		zt_temporary_add(*path);
		return 0;
	}
	ret = zt_fail_errno(err, "cannot make a folder in %s", parent);
	free(*path);
	*path = NULL;
	return ret;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
	remove(path);
	return 0;
}

/* A walk needs memory, which a file is spared. */
static void remove_tree(const char *path)
{
	if (remove(path) && errno != ENOENT)
		nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void zt_temporary_remove(const char *path)
{
	struct temporary **link = &temporaries;
	struct temporary *found;

	remove_tree(path);
	pthread_mutex_lock(&lock);
	while (*link && strcmp((*link)->path, path) != 0)
		link = &(*link)->next;
	found = *link;
	if (found) {
		*link = found->next;
		free(found->path);
		free(found);
	}
	pthread_mutex_unlock(&lock);
}

void zt_temporary_remove_all(void)
{
	pthread_mutex_lock(&lock);
	for (const struct temporary *each = temporaries; each; each = each->next)
		remove_tree(each->path);
	/* The lock is kept, so that no other thread starts a new file. */
}

static void *await_signal(void *signals)
{
	int number;

	sigwait(signals, &number);
	zt_temporary_remove_all();
	pthread_sigmask(SIG_UNBLOCK, signals, NULL);
	raise(number);
	return NULL;
}

void zt_temporary_remove_on_signal(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	static sigset_t signals;
	struct sigaction action;
	pthread_attr_t small;
	pthread_t thread;

	sigemptyset(&signals);
	for (size_t i = 0; i < ZT_COUNT(numbers); i++)
		if (!sigaction(numbers[i], NULL, &action) && action.sa_handler == SIG_DFL)
			sigaddset(&signals, numbers[i]);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, WATCHER_STACK_BYTES);
	if (pthread_create(&thread, &small, await_signal, &signals))
		pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
	else
		pthread_detach(thread);
	pthread_attr_destroy(&small);
}
