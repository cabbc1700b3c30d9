#include "cli/options.h"

#include "base/error.h"
#include "base/parse.h"

#include <ctype.h>
#include <strings.h>

enum { MOST_RANKS = 1 << 20 };

static rf_text whole(const char *value)
{
    return (rf_text){value, strlen(value)};
}

/* The index of a value among `names`, which ends with nullptr. */
static bool read_choice(const char *value, const char *const *names, int *index)
{
    buffer listed = {};
    for (*index = 0; names[*index] != nullptr && strcasecmp(value, names[*index]) != 0; ++*index)
        buffer_printf(&listed, "%s%s",
                      *index == 0                    ? ""
                      : names[*index + 1] != nullptr ? ", "
                                                     : " or ",
                      names[*index]);
    const bool found =
        names[*index] != nullptr || fail_usage("it takes %s", buffer_string(&listed));
    buffer_free(&listed);
    return found;
}

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, nullptr})

static bool read_size(const char *value, uint64_t *size)
{
    static const char units[] = "KMGT";
    const size_t digits = strspn(value, "0123456789.");
    const char *unit = value + digits + strspn(value + digits, " ");
    const char *const scale =
        *unit != '\0' ? strchr(units, toupper((unsigned char)*unit)) : nullptr;
    if (scale != nullptr)
        unit += tolower((unsigned char)unit[1]) == 'i' ? 2 : 1;
    double number = 0;
    const bool valid = parse_real((rf_text){value, digits}, &number) &&
                       (*unit == '\0' || strcasecmp(unit, "B") == 0);
    number = ldexp(number, scale != nullptr ? 10 * (int)(scale - units + 1) : 0);
    if (!valid || number < 1 || number > 0x1p62)
        return fail_usage("it takes a size of 1 byte or more, such as 4096, 64K, 512M or 1.5G");
    *size = (uint64_t)number;
    return true;
}

static bool read_seconds(const char *value, double *seconds)
{
    return (parse_real(whole(value), seconds) && *seconds >= 0 && isfinite(*seconds)) ||
           fail_usage("it takes a number of seconds, such as 30 or 0.5");
}

static bool read_name(const char *value, const char **name)
{
    *name = value;
    return *value != '\0' || fail_usage("it cannot be empty");
}

static bool set_ranks(run_request *request, const char *value)
{
    int64_t ranks = RANKS_ALL;
    if (strcmp(value, "all") != 0 &&
        (!parse_int(whole(value), &ranks) || ranks < 1 || ranks > MOST_RANKS))
        return fail_usage("it takes a number of ranks, from 1, or 'all'");
    request->ranks = (int32_t)ranks;
    return true;
}

static bool set_reduce(run_request *request, const char *value)
{
    int index = 0;
    const bool valid = read_choice(value, CHOICES("auto", "tree", "shuffle"), &index);
    request->config.reduce = (reduce_strategy)index;
    return valid;
}

static bool set_format(run_request *request, const char *value)
{
    int index = 0;
    const bool valid =
        read_choice(value, CHOICES("auto", "csv", "jsonl", "hdf5", "libsvm", "text"), &index);
    request->config.reading.format = (input_format)index;
    return valid;
}

static bool set_delimiter(run_request *request, const char *value)
{
    if (strcmp(value, "\\t") == 0 || strcasecmp(value, "tab") == 0)
        value = "\t";
    else if (strcasecmp(value, "space") == 0)
        value = " ";
    request->config.reading.delimiter = value[0];
    return (strlen(value) == 1 && isascii(value[0]) && strchr("\"\r\n", value[0]) == nullptr) ||
           fail_usage("it takes 'tab', 'space', or one ASCII character other than a quote or a "
                      "line end");
}

static bool set_decimal(run_request *request, const char *value)
{
    request->config.reading.decimal = value[0];
    return strcmp(value, ".") == 0 || strcmp(value, ",") == 0 || fail_usage("it takes '.' or ','");
}

static bool set_skip(run_request *request, const char *value)
{
    int64_t lines = 0;
    if (!parse_int(whole(value), &lines) || lines < 0)
        return fail_usage("it takes a number of lines, from 0");
    request->config.reading.has_skip = true;
    request->config.reading.skip = (uint64_t)lines;
    return true;
}

static bool add_null(run_request *request, const char *value)
{
    strings_add(&request->nulls, value);
    request->config.reading.nulls = (const char *const *)request->nulls.items;
    request->config.reading.null_count = request->nulls.count;
    return true;
}

static bool add_type(run_request *request, const char *value)
{
    static const rf_type types[] = {RF_INT, RF_REAL, RF_TEXT, RF_TIME};
    const char *const equals = strrchr(value, '=');
    if (equals == nullptr || equals == value)
        return fail_usage("it takes COLUMN=TYPE, such as zip=text");
    int index = 0;
    if (!read_choice(equals + 1, CHOICES("int", "real", "text", "time"), &index))
        return false;
    read_options *const reading = &request->config.reading;
    *ARRAY_PUSH(request->types, reading->type_count) = (type_override){
        arena_string(&request->texts, value, (size_t)(equals - value)), types[index]};
    reading->types = request->types;
    return true;
}

static bool set_bad_rows(run_request *request, const char *value)
{
    int index = 0;
    const bool valid = read_choice(value, CHOICES("stop", "skip"), &index);
    request->config.reading.skip_bad_rows = index == 1;
    return valid;
}

static bool set_watch(run_request *request, const char *value)
{
    request->config.incremental = true;
    return read_seconds(value, &request->config.watch) &&
           (request->config.watch > 0 || fail_usage("it takes more than 0 seconds"));
}

static bool read_flag(const char *value, bool *flag)
{
    *flag = value != nullptr;
    return true;
}

/* For an option that only stores its value. */
#define SETTER(function, reader, field)                                                            \
    static bool function(run_request *request, const char *value)                                  \
    {                                                                                              \
        return reader(value, &request->field);                                                     \
    }

SETTER(set_output, read_name, config.output.path)
SETTER(set_overwrite, read_flag, config.output.overwrite)
SETTER(set_compress, read_flag, config.output.compress)
SETTER(set_narrow, read_flag, config.output.narrow)
SETTER(set_quiet, read_flag, config.quiet)
SETTER(set_help, read_flag, help)
SETTER(set_no_header, read_flag, config.reading.no_header)
SETTER(set_encoding, read_name, config.reading.encoding)
SETTER(set_date_format, read_name, config.reading.date_format)
SETTER(set_table, read_name, config.reading.table)
SETTER(set_memory, read_size, config.memory)
SETTER(set_scratch, read_name, config.scratch)
SETTER(set_chunk_size, read_size, config.chunk_size)
SETTER(set_checkpoint, read_name, config.checkpoint)
SETTER(set_checkpoint_every, read_seconds, config.checkpoint_every)
SETTER(set_incremental, read_flag, config.incremental)

const run_option RUN_OPTIONS[] = {
    {"output", 'o', "FILE", ".h5, .csv, .tsv, .jsonl or .txt; - is CSV on standard output",
     "Output", set_output},
    {"overwrite", 0, nullptr, "replace an existing output", nullptr, set_overwrite},
    {"compress", 0, nullptr, "deflate the HDF5 datasets", nullptr, set_compress},
    {"narrow", 0, nullptr, "store integers in the smallest type that holds them", nullptr,
     set_narrow},
    {"quiet", 'q', nullptr, "no progress, no summary", nullptr, set_quiet},
    {"help", 'h', nullptr, "show the options, and do nothing else", nullptr, set_help},

    {"format", 0, "FORMAT", "csv, jsonl, hdf5, libsvm or text", "Input, where a file does not say",
     set_format},
    {"delimiter", 0, "CHAR", "a character, tab, or space for runs of blanks", nullptr,
     set_delimiter},
    {"decimal", 0, "CHAR", "the decimal mark: . or ,", nullptr, set_decimal},
    {"skip", 0, "N", "lines above the header", nullptr, set_skip},
    {"no-header", 0, nullptr, "the columns are c1, c2, ...", nullptr, set_no_header},
    {"null", 0, "TEXT", "a cell that means missing; may be repeated", nullptr, add_null},
    {"encoding", 0, "NAME", "as for iconv: latin1, utf-16, ...", nullptr, set_encoding},
    {"date-format", 0, "FORMAT", "dmy, mdy, or as for strptime", nullptr, set_date_format},
    {"type", 0, "COL=TYPE", "int, real, text or time; may be repeated", nullptr, add_type},
    {"table", 0, "PATH", "the HDF5 group to read", nullptr, set_table},
    {"bad-rows", 0, "stop|skip", "skip lists them in the table bad_rows", nullptr, set_bad_rows},

    {"ranks", 'n', "N|all", "ranks to start when there is no launcher", "Resources", set_ranks},
    {"memory", 0, "SIZE", "a rank's budget (default: 70% of its share)", nullptr, set_memory},
    {"scratch", 0, "DIR", "where to spill (default: $TMPDIR)", nullptr, set_scratch},
    {"chunk-size", 0, "SIZE", "bytes of input to a map task", nullptr, set_chunk_size},
    {"reduce", 0, "HOW", "auto, tree or shuffle", nullptr, set_reduce},

    {"checkpoint", 0, "DIR", "survive a kill: the same command resumes", "Checkpoints",
     set_checkpoint},
    {"checkpoint-every", 0, "SECONDS", "time between saves", nullptr, set_checkpoint_every},
    {"incremental", 0, nullptr, "keep the checkpoint, and fold in only new data", nullptr,
     set_incremental},
    {"watch", 0, "SECONDS", "the same, again and again as data arrives", nullptr, set_watch},
    {},
};
