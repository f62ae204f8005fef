// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * mpibusy: rank 0 sends a large message to rank 1, which looks so seldom that whole windows of
 * expected packets arrive in between. Rank 1 prints how many words were wrong.
 */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#define WORDS (1 << 18)
#define NAP_MICROSECONDS 5000

int main(int argc, char **argv)
{
	static int words[WORDS];
	int rank, arrived = 0, wrong = 0;
	MPI_Request request;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (rank == 0) {
		for (int i = 0; i < WORDS; i++)
			words[i] = ~i;
		MPI_Send(words, WORDS, MPI_INT, 1, 0, MPI_COMM_WORLD);
		return MPI_Finalize();
	}
	MPI_Irecv(words, WORDS, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
	while (!arrived) {
		usleep(NAP_MICROSECONDS);
		MPI_Request_get_status(request, &arrived, MPI_STATUS_IGNORE);
	}
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	for (int i = 0; i < WORDS; i++)
		wrong += words[i] != ~i;
	printf("%d wrong\n", wrong);
	return MPI_Finalize();
}
