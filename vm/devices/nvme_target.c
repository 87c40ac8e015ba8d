// SPDX-License-Identifier: GPL-2.0-or-later
/* Exports a block device through the kernel's NVMe target, and connects to it. */
#include "vm/devices/nvme_target.h"

#include <fcntl.h>
#include <net/if.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "vm/devices/nodes.h"

#define SUBSYSTEM ZT_NVMET_FOLDER "/subsystems/" ZT_NVMET_NQN_PREFIX "%s"
#define FABRICS "/dev/nvme-fabrics"
/* A host that keeps the guest waiting must not end the connection. */
#define CONNECT_OPTIONS "keep_alive_tmo=3600"

/* A target's port in configfs has this number too. Init and the cases each have a range. */
uint16_t zt_nvmet_new_tcp_port(void)
{
	static uint16_t count;

	return (getpid() == 1 ? 4420 : 5420) + count++;
}

static int bring_up_loopback(struct zt_error *err)
{
	struct ifreq interface = { .ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int ret = 0;

	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &interface))
		ret = zt_fail_errno(err, "cannot bring up the loopback interface");
	if (fd >= 0)
		close(fd);
	return ret;
}

/* Makes a configfs folder and applies @settings, a list that ends in NULL. */
static int make_folder(const char *folder, const char *const *settings, struct zt_error *err)
{
	int ret = zt_folder_make(folder, err);

	for (; !ret && *settings; settings++)
		ret = zt_folder_set(folder, *settings, err);
	return ret;
}

/* Without an address of its own, a loop connection would go to the first port. */
static int make_port(const char *folder, const char *name, uint16_t tcp_port,
		     unsigned int inline_bytes, struct zt_error *err)
{
	ZT_AUTOFREE char *service = zt_format("addr_trsvcid=%u", tcp_port);
	ZT_AUTOFREE char *size = zt_format("param_inline_data_size=%u", inline_bytes);
	ZT_AUTOFREE char *address = zt_format("addr_traddr=%s", name);
	const char *tcp[] = { "addr_trtype=tcp",	  "addr_adrfam=ipv4",
			      "addr_traddr=127.0.0.1",	  service,
			      inline_bytes ? size : NULL, NULL };
	const char *loop[] = { "addr_trtype=loop", address, NULL };

	return make_folder(folder, tcp_port ? tcp : loop, err);
}

int zt_nvmet_export(struct zt_device_request *request, uint16_t tcp_port, unsigned int inline_bytes,
		    struct zt_error *err)
{
	ZT_AUTOFREE char *subsystem = zt_format(SUBSYSTEM, request->name);
	ZT_AUTOFREE char *namespace = zt_format("%s/namespaces/1", subsystem);
	ZT_AUTOFREE char *device = zt_format("device_path=%s", request->below);
	ZT_AUTOFREE char *port =
		zt_format(ZT_NVMET_FOLDER "/ports/%u", tcp_port ?: zt_nvmet_new_tcp_port());
	ZT_AUTOFREE char *link = zt_format("%s/subsystems/%s", port, basename(subsystem));

	request->handle = zt_strdup(port);
	if (make_folder(subsystem, (const char *[]){ "attr_allow_any_host=1", NULL }, err) ||
	    make_folder(namespace, (const char *[]){ device, "enable=1", NULL }, err) ||
	    make_port(port, request->name, tcp_port, inline_bytes, err) ||
	    (tcp_port && bring_up_loopback(err)))
		return -EIO;
	if (!symlink(subsystem, link))
		return 0;
	/* This is the target's answer for a transport that is not registered. */
	if (errno != EINVAL)
		return zt_fail_errno(err, "cannot enable the target's port");
	request->absent =
		zt_format("the kernel lacks CONFIG_NVME_TARGET_%s", tcp_port ? "TCP" : "LOOP");
	return 0;
}

struct connect_call {
	const char *options;
	struct zt_error *err;
	int ret;
};

static void *write_options(void *argument)
{
	struct connect_call *call = argument;

	call->ret = zt_attribute_write(FABRICS, call->options, call->err);
	return NULL;
}

/* A ring that was just closed interrupts its thread once more, which would abort the connect. */
static int write_undisturbed(const char *options, struct zt_error *err)
{
	struct connect_call call = { options, err };
	pthread_t thread;
	int error = pthread_create(&thread, NULL, write_options, &call);

	if (error)
		return zt_fail(err, -error, "cannot start a thread: %s", strerror(error));
	pthread_join(thread, NULL);
	return call.ret;
}

int zt_nvmet_connect(struct zt_device_request *request, uint16_t tcp_port, struct zt_error *err)
{
	ZT_AUTOFREE char *nqn = zt_format(ZT_NVMET_NQN_PREFIX "%s", request->name);
	ZT_AUTOFREE char *tcp =
		zt_format("tcp,traddr=127.0.0.1,trsvcid=%u,reconnect_delay=1", tcp_port);
	ZT_AUTOFREE char *loop = zt_format("loop,traddr=%s", request->name);
	ZT_AUTOFREE char *options =
		zt_format("nqn=%s,transport=%s," CONNECT_OPTIONS, nqn, tcp_port ? tcp : loop);
	int ret;

	if (request->absent)
		return 0;
	if (access(FABRICS, F_OK)) {
		request->absent = zt_strdup("the kernel lacks CONFIG_NVME_TCP");
		return 0;
	}
	ret = write_undisturbed(options, err);
	if (ret || request->node)
		return ret;
	return zt_await_namespace("subsysnqn", nqn, 1, &request->node, err);
}

static int disconnect(struct zt_device_request *request, struct zt_error *err)
{
	ZT_AUTOFREE char *nqn = zt_format(ZT_NVMET_NQN_PREFIX "%s", request->name);
	zt_strings controllers = { 0 };
	int ret = 0;

	/* The folder is missing until the host's driver is loaded. */
	zt_folder_list("/sys/class/nvme", &controllers, err);
	zt_vec_for_each(name, &controllers) {
		ZT_AUTOFREE char *own = zt_attribute_read("/sys/class/nvme/%s/subsysnqn", *name);
		ZT_AUTOFREE char *path = zt_format("/sys/class/nvme/%s/delete_controller", *name);

		if (!ret && own && !strcmp(own, nqn))
			ret = zt_attribute_write(path, "1", err);
	}
	zt_strings_free(&controllers);
	free(request->node);
	request->node = NULL;
	return ret;
}

int zt_nvmet_reconnect(struct zt_device_request *request, struct zt_error *err)
{
	ZT_AUTOFREE char *port = zt_attribute_read("%s/addr_trsvcid", request->handle);

	return disconnect(request, err)
		       ?: zt_nvmet_connect(request, strtoul(port ?: "", NULL, 10), err);
}

int zt_nvmet_remove(struct zt_device_request *request, struct zt_error *err)
{
	zt_strings paths = { 0 };
	int ret = disconnect(request, err);

	zt_strings_addf(&paths, "%s/subsystems/" ZT_NVMET_NQN_PREFIX "%s", request->handle,
			request->name);
	zt_strings_add(&paths, request->handle);
	zt_strings_addf(&paths, SUBSYSTEM "/namespaces/1", request->name);
	zt_strings_addf(&paths, SUBSYSTEM, request->name);
	zt_vec_for_each(path, &paths) {
		if (!ret && remove(*path) && errno != ENOENT)
			ret = zt_fail_errno(err, "cannot remove %s", *path);
	}
	zt_strings_free(&paths);
	return ret;
}
