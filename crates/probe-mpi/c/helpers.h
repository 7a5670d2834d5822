/* What scripts cannot say themselves: callbacks, loops and struct members. */
#include <mpi.h>
#include <stddef.h>
#include <unistd.h>

static int handled_on_world, handled_on_self, handled_elsewhere;

static void counting_comm_handler(MPI_Comm *comm, int *code, ...) {
    (void)code;
    if (*comm == MPI_COMM_WORLD) handled_on_world++;
    else if (*comm == MPI_COMM_SELF) handled_on_self++;
    else handled_elsewhere++;
}

static void counting_win_handler(MPI_Win *win, int *code, ...) {
    (void)win, (void)code;
    handled_elsewhere++;
}

static void counting_file_handler(MPI_File *file, int *code, ...) {
    (void)file, (void)code;
    handled_elsewhere++;
}

static int calls_on_world(void) { return handled_on_world; }
static int calls_on_self(void) { return handled_on_self; }
static int calls_elsewhere(void) { return handled_elsewhere; }

static int status_error(const MPI_Status *statuses, int index) { return statuses[index].MPI_ERROR; }

static int nonzero_bytes(const char *bytes, int length) {
    int count = 0;
    for (int i = 0; i < length; i++) count += bytes[i] != 0;
    return count;
}

static void add_ints(void *in, void *inout, int *length, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *length; i++) ((int *)inout)[i] += ((int *)in)[i];
}

static int failing_copy(MPI_Comm comm, int key, void *state, void *in, void *out, int *keep) {
    (void)comm, (void)key, (void)state, (void)in, (void)out;
    *keep = 0;
    return MPI_ERR_OTHER;
}

static int failing_delete(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    return MPI_ERR_OTHER;
}

static int query_nothing(void *state, MPI_Status *status) {
    (void)state;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int free_nothing(void *state) {
    (void)state;
    return MPI_SUCCESS;
}

static int cancel_nothing(void *state, int complete) {
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static void attach_buffer_once(void) {
    static char buffer[1 << 16];
    static int attached;
    if (!attached++) MPI_Buffer_attach(buffer, sizeof buffer);
}

static int largest_tag(void) {
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &value, &found);
    return *value;
}

static int duplicates_until_refused(int most) {
    MPI_Comm duplicate;
    int count = 0;
    while (count < most && MPI_Comm_dup(MPI_COMM_SELF, &duplicate) == MPI_SUCCESS) count++;
    return count;
}

static int send_waits_for_receive(int bytes, int rank, MPI_Comm comm) {
    static char message[1 << 22];
    MPI_Request request = MPI_REQUEST_NULL;
    int is_done = 0;
    if (rank == 0) MPI_Isend(message, bytes, MPI_BYTE, 1, 0, comm, &request);
    /* Each round trip lets both libraries do whatever they can without the receive. */
    for (int round = 0; round < 200 && !is_done; round++) {
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &is_done, 1, MPI_INT, MPI_LAND, comm);
    }
    if (rank == 1) MPI_Recv(message, bytes, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return !is_done;
}

static int first_size_that_waits(int most, int rank, MPI_Comm comm) {
    int bytes = 1;
    while (bytes <= most && !send_waits_for_receive(bytes, rank, comm)) bytes *= 2;
    return bytes <= most ? bytes : 0;
}

static void await_host_fault(void) {
    while (access("../host-fault", F_OK) != 0) usleep(1000);
}
