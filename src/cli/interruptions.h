/* Lets Ctrl-C and its kin end a command only between files, so that none is left half written. */
#ifndef SPRY_CLI_INTERRUPTIONS_H
#define SPRY_CLI_INTERRUPTIONS_H

#include <stdbool.h>

/* Call it once, before any thread starts. */
void catch_interruptions(void);

/* Any thread may hold them, for what is sure to end soon. False, with nothing held, if one has come. */
bool hold_interruptions(void);

/* The last thread to let go ends the process, if one came meanwhile. */
void release_interruptions(void);

#endif
