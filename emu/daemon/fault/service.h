/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

struct daemon;

/* Call it when faults have come or gone: those of kind errno need the devices' calls. */
void faults_intercept_if_needed(struct daemon *daemon);
