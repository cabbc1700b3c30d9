#include "base/error.h"

#include "base/buffer.h"

#include <errno.h>
#include <stdio.h>

enum { MESSAGE_SIZE = 8192 };

static exit_status first_status = STATUS_DONE;
static char first_message[MESSAGE_SIZE];

bool fail_with_list(exit_status status, const char *format, va_list arguments)
{
    if (!failed()) {
        first_status = status;
        vsnprintf(first_message, sizeof first_message, format, arguments);
    }
    return false;
}

bool fail_with(exit_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with_list(status, format, arguments);
    va_end(arguments);
    return false;
}

bool fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with_list(STATUS_FAILED, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with_list(STATUS_USAGE, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_errno(const char *format, ...)
{
    const char *const cause = strerror(errno);
    char what[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    return fail("%s: %s", what, cause);
}

bool error_prefix(const char *format, ...)
{
    buffer message = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    buffer_printf(&message, ": %s", first_message);
    snprintf(first_message, sizeof first_message, "%s", buffer_string(&message));
    buffer_free(&message);
    return false;
}

bool failed(void)
{
    return first_status != STATUS_DONE;
}

exit_status error_status(void)
{
    return first_status;
}

const char *error_message(void)
{
    return first_message;
}

void error_clear(void)
{
    first_status = STATUS_DONE;
    first_message[0] = '\0';
}

void tell_user(const char *format, ...)
{
    buffer raw = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&raw, format, arguments);
    va_end(arguments);

    buffer shown = {};
    buffer_put_visible(&shown, (rf_text){raw.data, raw.size}, true);
    fprintf(stderr, "rankfold: %s\n", buffer_string(&shown));
    buffer_free(&shown);
    buffer_free(&raw);
}
