// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * mpireach: moves data from the first rank to the last in every way that MPI has. For each way, the
 * last rank prints whether the bytes were right and how many its adapter received.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE (1 << 20)
#define WORLD MPI_COMM_WORLD
#define RECEIVED "/sys/class/infiniband/hfi1_0/ports/1/hw_counters/RxWords"

static int rank, last;
static char source[SIZE], target[SIZE];
static long long before;

static long long bytes_received(void)
{
	FILE *file = fopen(RECEIVED, "r");
	char text[32];

	if (!file || !fgets(text, sizeof(text), file))
		MPI_Abort(WORLD, 2);
	fclose(file);
	return 4 * strtoll(text, NULL, 10);
}

static void begin(char *to)
{
	memset(to, 0, SIZE);
	before = bytes_received();
	MPI_Barrier(WORLD);
}

static void end(const char *kind, const char *way, const char *to)
{
	MPI_Barrier(WORLD);
	if (rank == last)
		printf("%s-%s %s %lld\n", kind, way, memcmp(to, source, SIZE) ? "wrong" : "right",
		       bytes_received() - before);
}

static void messages(void)
{
	begin(target);
	if (rank == 0)
		MPI_Send(source, SIZE, MPI_BYTE, last, 0, WORLD);
	if (rank == last)
		MPI_Recv(target, SIZE, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
	end("message", "send", target);
	begin(target);
	MPI_Bcast(rank ? target : source, SIZE, MPI_BYTE, 0, WORLD);
	end("message", "broadcast", target);
	begin(target);
	MPI_Allreduce(source, target, SIZE, MPI_BYTE, MPI_BOR, WORLD);
	end("message", "allreduce", target);
}

/* `memory` is this rank's part of the window, which others find at `place`. */
static void one_sided(const char *kind, MPI_Win window, char *memory, MPI_Aint place)
{
	MPI_Aint first_place = place, last_place = place;

	MPI_Bcast(&first_place, 1, MPI_AINT, 0, WORLD);
	MPI_Bcast(&last_place, 1, MPI_AINT, last, WORLD);
	begin(memory);
	MPI_Win_fence(0, window);
	if (rank == 0)
		MPI_Put(source, SIZE, MPI_BYTE, last, last_place, SIZE, MPI_BYTE, window);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
	end(kind, "put", memory);

	begin(memory);
	if (rank == 0) {
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, last, 0, window);
		MPI_Accumulate(source, SIZE / 8, MPI_UINT64_T, last, last_place, SIZE / 8,
			       MPI_UINT64_T, MPI_SUM, window);
		MPI_Win_unlock(last, window);
	}
	end(kind, "accumulate", memory);

	memcpy(memory, source, SIZE);
	begin(target);
	if (rank == last) {
		MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
		MPI_Get(target, SIZE, MPI_BYTE, 0, first_place, SIZE, MPI_BYTE, window);
		MPI_Win_unlock(0, window);
	}
	end(kind, "get", target);
	MPI_Win_free(&window);
}

static void windows(void)
{
	static char own[SIZE];
	MPI_Aint address;
	MPI_Win window;
	char *memory;

	MPI_Win_create(own, SIZE, 1, MPI_INFO_NULL, WORLD, &window);
	one_sided("create", window, own, 0);
	MPI_Win_allocate(SIZE, 1, MPI_INFO_NULL, WORLD, &memory, &window);
	one_sided("allocate", window, memory, 0);
	MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
	MPI_Win_attach(window, own, SIZE);
	MPI_Get_address(own, &address);
	one_sided("dynamic", window, own, address);
}

/* Each rank of a node stores its number in a shared window, and the last prints what it can load. */
static void shared_window(void)
{
	int count, unit, *mine, *all;
	MPI_Win window;
	MPI_Aint size;
	MPI_Comm node;

	MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
	MPI_Comm_size(node, &count);
	MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, node, &mine, &window);
	MPI_Win_shared_query(window, 0, &size, &unit, (void *)&all);
	*mine = rank;
	MPI_Win_fence(0, window);
	for (int i = 0; rank == last && i < count; i++)
		printf("%s%d%s", i ? "," : "node ", all[i], i == count - 1 ? "\n" : "");
	MPI_Win_free(&window);
	MPI_Comm_free(&node);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &last);
	last--;
	for (int i = 0; i < SIZE; i++)
		source[i] = (char)(1 + i % 251);
	shared_window();
	messages();
	windows();
	return MPI_Finalize();
}
