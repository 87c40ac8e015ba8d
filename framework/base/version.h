/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The release number; the Makefile reads it from here. */
#ifndef ZT_BASE_VERSION_H
#define ZT_BASE_VERSION_H

#define ZT_VERSION "0.1.0"

#endif
