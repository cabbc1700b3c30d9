#ifndef REDUCE_STRATEGY_H
#define REDUCE_STRATEGY_H

/* How ranks combine their keys. */
typedef enum { REDUCE_AUTO, REDUCE_TREE, REDUCE_SHUFFLE } reduce_strategy;

#endif
