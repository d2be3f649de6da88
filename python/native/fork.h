/* Lets a process that was made by fork() play pipelines of its own. */
#pragma once

#include <sys/types.h>

/* As getpid(), but with no call into the kernel. */
pid_t cuv_process_id (void);

/* Call before playing a pipeline. In a forked child, the first call replaces the system clock. */
void cuv_fork_renew_clock (void);
