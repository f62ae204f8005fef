/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

/* Runs the command that a client asks for on the socket `client`, and ends this process. */
_Noreturn void session_serve(int client);
