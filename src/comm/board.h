/*
 * The few numbers that ranks share while they map: the next task, the first task that failed, and
 * how much is done. They live in memory that rank 0's host shares. For other hosts, a thread of
 * rank 0 answers messages, so that no rank waits for rank 0's own task to end.
 */
#ifndef COMM_BOARD_H
#define COMM_BOARD_H

#include <stdint.h>

#define NO_STOP UINT64_MAX

/* Collective. Between the two, a rank calls nothing else of this folder. */
void board_open(void);
void board_close(void);

/* Takes `count` consecutive tasks, and returns the first. */
uint64_t board_take(uint64_t count);

/* Lowers the stop mark, and reads it. Another host sees it within a tenth of a second. */
void board_lower_stop(uint64_t mark);
uint64_t board_stop(void);

void board_add_done(uint64_t amount);
uint64_t board_done(void); /* on rank 0 */

#endif
