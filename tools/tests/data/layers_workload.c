// SPDX-License-Identifier: GPL-2.0-or-later
/* Does a known number of each thing that the upper layers' probes see, in the current folder. */
#include <err.h>
#include <fcntl.h>
#include <linux/f2fs.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define KIB 1024
#define MUST(call) ((call) < 0 ? err(1, #call) : (void)0)

void write_file(const char *name, size_t bytes);
void *job(void *name);

static pthread_barrier_t both_running;
static char data[256 * KIB] __attribute__((aligned(4096)));

__attribute__((noinline)) void write_file(const char *name, size_t bytes)
{
	int fd = open(name, O_WRONLY | O_CREAT, 0600);

	MUST(fd);
	MUST(fcntl(fd, F_SET_RW_HINT, &(uint64_t){ RWH_WRITE_LIFE_LONG }));
	MUST(write(fd, data, bytes));
	MUST(fsync(fd));
	close(fd);
}

__attribute__((noinline)) void *job(void *name)
{
	pthread_barrier_wait(&both_running);
	write_file(name, sizeof(data));
	return NULL;
}

static void read_directly(const char *name)
{
	int fd = open(name, O_RDONLY | O_DIRECT);

	MUST(fd);
	MUST(read(fd, data, 64 * KIB));
	close(fd);
}

static void collect_garbage(void)
{
	int fd = open(".", O_RDONLY);

	MUST(fd);
	MUST(ioctl(fd, F2FS_IOC_GARBAGE_COLLECT, &(uint32_t){ 1 }));
	MUST(syncfs(fd));
	close(fd);
}

int main(int argc, char **argv)
{
	pthread_t other;

	if (argc != 2)
		errx(2, "usage: layers-workload FOLDER");
	MUST(chdir(argv[1]));
	pthread_barrier_init(&both_running, NULL, 2);
	pthread_create(&other, NULL, job, "sub/one");
	job("sub/<two> \"2\"");
	pthread_join(other, NULL);
	read_directly("sub/one");
	MUST(rename("sub/one", "sub/renamed"));
	if (!unlink("sub") || !rename("sub", "sub/renamed"))
		errx(1, "a folder was taken for a file");
	write_file("doomed", 8 * KIB);
	MUST(unlink("doomed"));
	collect_garbage();
	return 0;
}
