// SPDX-License-Identifier: GPL-2.0-or-later
/* The probes from io_uring down to the driver, as one object. capture/probes.c lists them. */
#include "bpf/bio.bpf.h"
#include "bpf/nvme.bpf.h"
#include "bpf/request.bpf.h"
#include "bpf/uring.bpf.h"
#include "bpf/zone.bpf.h"
