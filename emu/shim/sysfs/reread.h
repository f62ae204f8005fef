/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

/* A read-only memfd with this name, and then a path, is a copy of that file to be made anew. */
#define SNAPSHOT_MARK "softhfi:"
