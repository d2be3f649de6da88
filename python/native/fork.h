/* Lets a process that was made by fork() play pipelines of its own. */
#pragma once

/* Call before playing a pipeline. In a forked child, the first call replaces the system clock. */
void cuv_fork_renew_clock (void);
