/*
 * The process's first failure. A function that can fail records why with fail() and returns false
 * or nullptr; its callers only pass that on. comm_agree() shares the failure, and the command
 * prints it.
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <rankfold.h>
#include <stdarg.h>

typedef enum {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_STOPPED = 75
} exit_status;

/* Each returns false, and keeps an earlier failure if there is one. A message says where, why and
 * what to try, starts in lower case and has no final stop. */
bool fail(const char *format, ...) RF_PRINTF(1);
bool fail_usage(const char *format, ...) RF_PRINTF(1);
bool fail_errno(const char *format, ...) RF_PRINTF(1); /* adds ": " and errno's text */
bool fail_with(exit_status status, const char *format, ...) RF_PRINTF(2);
bool fail_with_list(exit_status status, const char *format, va_list arguments);

/* Puts a place, and ": ", in front of the recorded message. Returns false. */
bool error_prefix(const char *format, ...) RF_PRINTF(1);

bool failed(void);
exit_status error_status(void);
const char *error_message(void);
void error_clear(void);

/* Writes "rankfold: " and a message to standard error, with control characters made visible. */
void tell_user(const char *format, ...) RF_PRINTF(1);

#endif
