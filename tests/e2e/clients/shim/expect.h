/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <rdma/ib_user_mad.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ADAPTER "/sys/class/infiniband/hfi1_0"
#define UMAD "/dev/infiniband/umad0"
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

#define EXPECT(condition) ((condition) ? (void)0 : err(1, "line %d: %s", __LINE__, #condition))

static inline int open_agent(void)
{
	struct ib_user_mad_reg_req request = { 0 };
	int fd = open(UMAD, O_RDWR);

	EXPECT(fd >= 0 && !ioctl(fd, IB_USER_MAD_REGISTER_AGENT, &request));
	return fd;
}

/* Asks the local adapter for its NodeDescription. */
static inline bool answers(int fd)
{
	static uint8_t tid;
	static struct {
		struct ib_user_mad_hdr_old header;
		uint8_t mad[256];
	} packet;

	packet = (__typeof__(packet)){ { .timeout_ms = 10000, .lid = 0xffff },
				       { 1, 0x81, 1, 1, [15] = ++tid, [17] = 0x10 } };
	memset(&packet.mad[32], 0xff, 4);
	return write(fd, &packet, sizeof(packet)) == sizeof(packet) &&
	       read(fd, &packet, sizeof(packet)) == sizeof(packet) &&
	       !strcmp((char *)&packet.mad[64], "host0 hfi1_0");
}
