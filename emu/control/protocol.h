/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The control protocol. A client connects to the socket `control` in the fabric directory, sends
 * one line of JSON and reads the reply up to the end of the stream:
 *
 *	{"command": "link", "port": "sw0/47", "up": false}
 *	{"result": ...}  or  {"error": "sw0 has no port 99", "status": 1}
 */
#pragma once

#define CONTROL_SOCKET "control"

/* Also the exit status of the softhfi command. */
enum status {
	STATUS_OK = 0,
	STATUS_BAD_INPUT = 1,
	STATUS_REFUSED = 2, /* by the fabric, or no fabric is running */
};
