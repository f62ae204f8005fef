/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

/* Runs the command that a client asks for on the socket `client`, and ends this process. */
_Noreturn void session_serve(int client);

/* The same for a client that has questions about ftrace. */
_Noreturn void ftrace_serve(int client);
