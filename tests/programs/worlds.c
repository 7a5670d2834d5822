/* Communicators from sessions and to spawned processes. With `wrong`, a type does not match. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static int is_wrong;

static void *exchange(void *given) {
    MPI_Comm comm = *(MPI_Comm *)given;
    int rank, size, one = 1;
    MPI_Comm_rank(comm, &rank), MPI_Comm_size(comm, &size);
    MPI_Sendrecv(&one, 1, MPI_INT, (rank + 1) % size, 0, malloc(4), 1, is_wrong ? MPI_FLOAT : MPI_INT,
                 (rank + size - 1) % size, 0, comm, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    return NULL;
}

static void spawn(char **argv) {
    MPI_Comm other, all;
    MPI_Init(NULL, NULL), MPI_Comm_get_parent(&other);
    int is_child = other != MPI_COMM_NULL;
    for (int turn = 0; turn < 2 - is_child; turn++) {
        if (!is_child) MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
        MPI_Intercomm_merge(other, is_child, &all), exchange(&all), MPI_Comm_free(&all);
        MPI_Barrier(other), MPI_Comm_disconnect(&other);
    }
    MPI_Finalize();
}

/* A thread uses it, which only the session's level allows. */
static void session(const char *set) {
    MPI_Info info;
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    pthread_t thread;
    MPI_Info_create(&info), MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session), MPI_Info_free(&info);
    MPI_Group_from_session_pset(session, set, &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    pthread_create(&thread, NULL, exchange, &comm), pthread_join(thread, NULL);
    MPI_Comm_free(&comm), MPI_Group_free(&group), MPI_Session_finalize(&session);
}

int main(int argc, char **argv) {
    is_wrong = argc > 2;
    if (!strcmp(argv[1], "spawn")) spawn(argv);
    if (!strcmp(argv[1], "session")) session("mpi://WORLD");
    if (!strcmp(argv[1], "session-apart")) session("mpi://SELF");
    if (!strcmp(argv[1], "session-and-world")) MPI_Init(NULL, NULL), session("mpi://WORLD"), MPI_Finalize();
}
