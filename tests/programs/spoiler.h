/* Stands between the probe and an MPI, and spoils what the call under test yields. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PARAMETERS char *a0, char *a1, char *a2, char *a3, char *a4, char *a5, char *a6, char *a7, \
    char *a8, char *a9, char *a10, char *a11, char *a12

static char *outputs[16];
static int sizes[16], count;

/* The probe logs each call before it makes it. */
static int is_tested(const char *function) {
    char path[4096], wanted[128], last[256] = "";
    if (!getenv("MISFIRE_RANK")) return 0;
    snprintf(path, sizeof path, "%s/rank-%s.events", getenv("MISFIRE_LAUNCH"), getenv("MISFIRE_RANK"));
    snprintf(wanted, sizeof wanted, "\"%s\",\"tested\":true}}\n", function);
    FILE *events = fopen(path, "r");
    fseek(events, -(long)strlen(wanted), SEEK_END);
    fread(last, 1, strlen(wanted), events);
    fclose(events);
    return strcmp(last, wanted) == 0;
}

/* Null and MPI's sentinels are no outputs. */
static void output(char *address, int size) {
    if ((long)address > 4096 && count < 16) outputs[count] = address, sizes[count++] = size;
}

#define SPOILING(function, is_complete, its_outputs)                                   \
    int function(PARAMETERS) {                                                         \
        int tested = is_tested(#function);                                             \
        int (*real)(PARAMETERS) = dlsym(RTLD_DEFAULT, "P" #function);                  \
        int code = real(a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12);        \
        if (tested) { its_outputs }                                                    \
        while (tested && is_complete && count) {                                       \
            count--;                                                                   \
            memset(outputs[count], atoi(getenv("SPOILING_BYTE")), sizes[count]);       \
        }                                                                              \
        return code;                                                                   \
    }
