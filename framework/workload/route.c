// SPDX-License-Identifier: GPL-2.0-or-later
/* Expresses a command in the terms of its route, and reads its result. */
#include "workload/route.h"

#include <inttypes.h>
#include <libzbd/zbd.h>
#include <linux/fs.h>
#include <string.h>

#include "device/guard.h"
#include "trace/schema.h"

#define SQE_BYTES 128

static bool is_allowed(const struct zt_device *device, const struct zt_access *access)
{
	if (access->flags & (ZT_F_ALL | ZT_F_RAW) || access->op == ZT_OP_RESET_ALL)
		return zt_device_may_change(device, 0, device->size / ZT_SECTOR_BYTES);
	return !zt_op_changes_zones(access->op) ||
	       zt_device_may_change(device, access->sector,
				    (access->bytes + ZT_SECTOR_BYTES - 1) / ZT_SECTOR_BYTES);
}

int zt_route_check(const struct zt_device *device, const struct zt_io *io, struct zt_error *err)
{
	const struct zt_access *access = &io->access;
	uint32_t block = device->block_size;

	if (!is_allowed(device, access))
		return zt_fail(err, -EPERM,
			       "refused a %s at sector %" PRIu64 ": only zones %u-%u may change",
			       zt_op_name(access->op), access->sector, device->allowed.first,
			       device->allowed.last);
	if (!(access->flags & ZT_F_PASSTHROUGH))
		return 0;
	if (device->generic_fd < 0)
		return zt_fail(err, -EOPNOTSUPP, "%s has no NVMe passthrough", device->path);
	if (access->sector & (block / ZT_SECTOR_BYTES - 1))
		return zt_fail(err, -EINVAL,
			       "NVMe cannot address a place inside a block of %u bytes", block);
	if (zt_op_has_extent(access->op) && (!access->bytes || access->bytes & (block - 1) ||
					     access->bytes > (uint64_t)ZT_NVME_MAX_BLOCKS * block))
		return zt_fail(err, -EINVAL,
			       "an NVMe command takes 1 to %u blocks of %u bytes, not %" PRIu64
			       " bytes",
			       ZT_NVME_MAX_BLOCKS, block, access->bytes);
	return 0;
}

static void split_buffer(const struct zt_device *device, const struct zt_io *io,
			 struct iovec halves[2])
{
	size_t front = (size_t)io->buffer_size / device->block_size / 2 * device->block_size;

	halves[0] = (struct iovec){ io->data, front ? front : io->buffer_size };
	halves[1] =
		(struct iovec){ io->data + halves[0].iov_len, io->buffer_size - halves[0].iov_len };
}

static void prepare_passthrough(const struct zt_device *device, const struct zt_io *io,
				struct io_uring_sqe *sqe, const struct iovec *halves)
{
	struct nvme_uring_cmd *command = (struct nvme_uring_cmd *)sqe->cmd;

	if (io->raw)
		*command = *io->raw;
	else
		zt_nvme_encode(device, &io->access, io->protection, command);
	sqe->opcode = IORING_OP_URING_CMD;
	sqe->fd = device->generic_fd;
	sqe->cmd_op = NVME_URING_CMD_IO;
	if (io->metadata_size) {
		command->metadata = (uintptr_t)io->metadata;
		command->metadata_len = io->metadata_size;
	}
	if (!io->buffer_size)
		return;
	command->addr = (uintptr_t)io->data;
	command->data_len = io->buffer_size;
	if (io->modes & ZT_MODE_FIXED)
		sqe->uring_cmd_flags = IORING_URING_CMD_FIXED;
	if (io->modes & ZT_MODE_VECTORED) {
		sqe->cmd_op = NVME_URING_CMD_IO_VEC;
		command->addr = (uintptr_t)halves;
		command->data_len = halves[1].iov_len ? 2 : 1;
	}
}

static void prepare_transfer(const struct zt_io *io, struct io_uring_sqe *sqe,
			     const struct iovec *halves)
{
	bool reads = io->access.op == ZT_OP_READ;

	sqe->opcode = reads ? IORING_OP_READ : IORING_OP_WRITE;
	sqe->off = io->access.sector * ZT_SECTOR_BYTES;
	sqe->addr = (uintptr_t)io->data;
	sqe->len = io->buffer_size;
	sqe->rw_flags = io->access.flags & ZT_F_FUA ? RWF_DSYNC : 0;
	if (io->modes & ZT_MODE_FIXED)
		sqe->opcode = reads ? IORING_OP_READ_FIXED : IORING_OP_WRITE_FIXED;
	if (io->modes & ZT_MODE_VECTORED) {
		sqe->opcode = reads ? IORING_OP_READV : IORING_OP_WRITEV;
		sqe->addr = (uintptr_t)halves;
		sqe->len = halves[1].iov_len ? 2 : 1;
	}
}

void zt_route_prepare(const struct zt_device *device, const struct zt_io *io,
		      struct io_uring_sqe *sqe, struct iovec halves[2], uint16_t buffer)
{
	memset(sqe, 0, SQE_BYTES);
	sqe->user_data = io->id;
	sqe->ioprio = io->prio;
	sqe->flags = io->modes & ZT_MODE_ASYNC ? IOSQE_ASYNC : 0;
	sqe->fd = device->block_fd;
	if (io->modes & ZT_MODE_FIXED)
		sqe->buf_index = buffer;
	if (io->modes & ZT_MODE_VECTORED)
		split_buffer(device, io, halves);
	if (io->access.flags & ZT_F_PASSTHROUGH) {
		prepare_passthrough(device, io, sqe, halves);
	} else if (io->access.op == ZT_OP_FLUSH) {
		sqe->opcode = IORING_OP_FSYNC;
	} else if (io->access.op == ZT_OP_RESET_ALL) {
		sqe->opcode = IORING_OP_URING_CMD;
		sqe->cmd_op = ZT_URING_RESET_ALL;
	} else {
		prepare_transfer(io, sqe, halves);
	}
}

void zt_route_read_result(const struct zt_device *device, const struct io_uring_cqe *cqe,
			  struct zt_io *io)
{
	if (cqe->res < 0) {
		io->status = cqe->res;
	} else if (!(io->access.flags & ZT_F_PASSTHROUGH)) {
		io->done_bytes = cqe->res;
	} else if (cqe->res) {
		io->status = cqe->res & ZT_NVME_STATUS_MASK;
	} else {
		io->done_bytes = io->access.bytes;
		if (io->access.op == ZT_OP_APPEND)
			io->landed = cqe->big_cqe[0] * (device->block_size / ZT_SECTOR_BYTES);
	}
}

static int manage_zones(int fd, uint64_t zone_size, uint64_t device_size,
			const struct zt_access *access)
{
	static const struct {
		enum zbd_zone_op operation;
		unsigned long request;
	} actions[ZT_OP_COUNT] = {
		[ZT_OP_OPEN] = { ZBD_OP_OPEN, BLKOPENZONE },
		[ZT_OP_CLOSE] = { ZBD_OP_CLOSE, BLKCLOSEZONE },
		[ZT_OP_FINISH] = { ZBD_OP_FINISH, BLKFINISHZONE },
		[ZT_OP_RESET] = { ZBD_OP_RESET, BLKRESETZONE },
		[ZT_OP_RESET_ALL] = { ZBD_OP_RESET, BLKRESETZONE },
	};
	uint64_t start = access->sector * ZT_SECTOR_BYTES;
	uint64_t length = access->bytes ? access->bytes : zone_size;
	struct blk_zone_range range = { access->sector, length / ZT_SECTOR_BYTES };

	if (access->op == ZT_OP_RESET_ALL)
		length = device_size;
	zbd_set_log_level(ZBD_LOG_NONE);
	/* libzbd would round a bad range, and the kernel's answer to it is what a case asks for. */
	if (start % zone_size || start >= device_size)
		return ioctl(fd, actions[access->op].request, &range);
	return zbd_zones_operation(fd, actions[access->op].operation, (off_t)start, (off_t)length);
}

void zt_route_ioctl(int fd, uint64_t zone_size, uint64_t device_size, struct zt_io *io)
{
	uint64_t range[] = { io->access.sector * ZT_SECTOR_BYTES, io->access.bytes };
	uint32_t zones = io->buffer_size / sizeof(struct nvme_zns_desc) - 1;

	if (io->access.op == ZT_OP_REPORT) {
		io->status = zt_block_report(fd, io->access.sector, (void *)io->data, &zones);
		io->done_bytes = io->status ? 0 : zt_nvme_report_bytes(zones);
	} else if (io->access.op == ZT_OP_WRITE_ZEROES) {
		io->status = ioctl(fd, BLKZEROOUT, range) ? -errno : 0;
		io->done_bytes = io->status ? 0 : io->access.bytes;
	} else {
		io->status = manage_zones(fd, zone_size, device_size, &io->access) ? -errno : 0;
	}
}
