#include "cli/request.h"

#include "base/error.h"
#include "base/names.h"
#include "base/parse.h"
#include "cli/options.h"

#include <ctype.h>

/* An option as it was typed: --name, --name=value, -x or -xvalue. */
typedef struct {
    const char *shown; /* without the value */
    const char *name;  /* and without the dashes */
    const char *value; /* nullptr if it was not attached */
    bool short_form;
} typed_option;

static const rf_option *job_options(const run_request *request)
{
    static const rf_option none = {};
    return request->plugin != nullptr && request->plugin->job->options != nullptr
               ? request->plugin->job->options
               : &none;
}

static const run_option *find_common(const typed_option *typed)
{
    for (const run_option *option = RUN_OPTIONS; option->name != nullptr; option++)
        if (typed->short_form ? option->letter == typed->name[0]
                              : strcmp(option->name, typed->name) == 0)
            return option;
    return nullptr;
}

static bool load_job(run_request *request, const char *job)
{
    request->job = job;
    request->config.plugin = request->plugin = plugin_load(job);
    if (request->plugin == nullptr)
        return false;
    size_t count = 0;
    for (const rf_option *option = job_options(request); option->name != nullptr; option++, count++)
        if (find_common(&(typed_option){.name = option->name}) != nullptr)
            return fail("%s declares the option --%s, which rankfold has for every job; give it "
                        "another name",
                        job, option->name);
    request->job_options = arena_zeroed(&request->texts, (count + 1) * sizeof(const char *));
    request->config.job_options = request->job_options;
    return true;
}

static bool set_job_option(run_request *request, const rf_option *option, const char *value)
{
    const char **const slot = &request->job_options[option - job_options(request)];
    const rf_text text = {value, strlen(value)};
    int64_t integer = 0;
    double real = 0;
    if (*slot != nullptr && option->type != RF_OPTION_FLAG)
        return fail_usage("--%s is given twice, as '%s' and as '%s'", option->name, *slot, value);
    if (option->type == RF_OPTION_INT && (!parse_int(text, &integer) || rf_missing(integer)))
        return fail_usage("--%s '%s': it takes a whole number", option->name, value);
    if (option->type == RF_OPTION_REAL && (!parse_real(text, &real) || rf_missing(real)))
        return fail_usage("--%s '%s': it takes a number", option->name, value);
    *slot = value;
    return true;
}

static bool fail_unknown_option(run_request *request, const char *word, const typed_option *typed)
{
    string_list names = {};
    for (const rf_option *option = job_options(request); option->name != nullptr; option++)
        strings_add(&names, option->name);
    for (const run_option *option = RUN_OPTIONS; option->name != nullptr; option++)
        strings_add(&names, option->name);
    const char *const nearest = nearest_name(typed->short_form ? word + 1 : typed->name,
                                             (const char *const *)names.items, names.count);
    const char *const shown = typed->short_form ? word : typed->shown;
    if (request->job == nullptr)
        fail_usage(
            "unknown option %s before the job; usage: rankfold run JOB [OPTION...] [INPUT...]",
            shown);
    else if (nearest != nullptr)
        fail_usage("unknown option %s; did you mean --%s?", shown, nearest);
    else
        fail_usage("unknown option %s; `rankfold run %s --help` lists them", shown, request->job);
    strings_free(&names);
    return false;
}

static typed_option split_option(arena *texts, const char *word)
{
    typed_option typed = {.short_form = word[1] != '-'};
    const size_t size = typed.short_form ? 2 : strcspn(word, "=");
    typed.shown = arena_string(texts, word, size);
    typed.name = typed.shown + (typed.short_form ? 1 : 2);
    if (word[size] != '\0')
        typed.value = word + size + (word[size] == '=');
    return typed;
}

static void remember(run_request *request, const char *name, const char *value)
{
    if (strcmp(name, "output") == 0 || strcmp(name, "checkpoint") == 0)
        return;
    strings_addf(&request->other_words, "--%s", name);
    if (value != nullptr)
        strings_add(&request->other_words, value);
}

/* Takes the option at `*next`, and its value. */
static bool take_option(run_request *request, char *const **next)
{
    const char *word = *(*next)++;
    if (strcmp(word, "-np") == 0) /* as mpirun spells it */
        word = "-n";
    typed_option typed = split_option(&request->texts, word);
    const run_option *const common = find_common(&typed);
    const rf_option *own = job_options(request);
    while (own->name != nullptr && strcmp(own->name, typed.name) != 0)
        own++;
    /* -of is a slip for --of, not -o f. */
    const bool slip = typed.short_form && isalpha((unsigned char)word[2]) && !strchr(word, '.');
    if ((common == nullptr && own->name == nullptr) || slip)
        return fail_unknown_option(request, word, &typed);

    const bool flag = common != nullptr ? common->argument == nullptr : own->type == RF_OPTION_FLAG;
    if (flag && typed.value != nullptr)
        return fail_usage("%s takes no value", typed.shown);
    if (!flag && typed.value == nullptr) {
        if (**next == nullptr)
            return fail_usage("%s needs a value", typed.shown);
        typed.value = *(*next)++;
    }
    remember(request, common != nullptr ? common->name : own->name, typed.value);
    const char *const value = flag ? "" : typed.value;
    if (common == nullptr)
        return set_job_option(request, own, value);
    return common->apply(request, value) || error_prefix("%s '%s'", typed.shown, value);
}

static bool take_operand(run_request *request, const char *word)
{
    if (request->job == nullptr)
        return load_job(request, word);
    const rf_option *const options = job_options(request);
    for (size_t i = 0; options[i].name != nullptr; i++) {
        if (options[i].positional && request->job_options[i] == nullptr) {
            remember(request, options[i].name, word);
            return set_job_option(request, &options[i], word);
        }
    }
    strings_add(&request->inputs, word);
    return true;
}

/* A query that opens with a "-- comment" is not one. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] != '\0' &&
           (word[1] != '-' || strcspn(word, "=") <= strcspn(word, " \t\n"));
}

static bool finish_job_options(run_request *request)
{
    const rf_option *const options = job_options(request);
    for (size_t i = 0; options[i].name != nullptr; i++) {
        const rf_option *const option = &options[i];
        if (request->job_options[i] != nullptr)
            continue;
        if (option->required)
            return fail_usage(
                "%s needs --%s %s; see `rankfold run %s --help`", request->job, option->name,
                option->argument != nullptr ? option->argument : "VALUE", request->job);
        if (option->fallback != nullptr && !set_job_option(request, option, option->fallback))
            return error_prefix("a default in %s", request->job);
    }
    return true;
}

bool request_parse(run_request *request, char *const *words)
{
    *request = (run_request){.config.checkpoint_every = -1};
    buffer command = {};
    buffer_printf(&command, "rankfold run");
    shell_put_words(&command, words);
    request->config.command = arena_string(&request->texts, command.data, command.size);
    buffer_free(&command);

    bool options_ended = false;
    while (*words != nullptr && !(request->help && request->job != nullptr)) {
        if (!options_ended && strcmp(*words, "--") == 0) {
            options_ended = true;
            words++;
        } else if (!options_ended && is_option(*words) ? !take_option(request, &words)
                                                       : !take_operand(request, *words++)) {
            return false;
        }
    }
    request->config.inputs = (const char *const *)request->inputs.items;
    request->config.input_count = request->inputs.count;
    if (request->help)
        return true;
    if (request->job == nullptr)
        return fail_usage("name a job: a .c file, a .so file or one of `rankfold jobs`");
    return finish_job_options(request);
}

void request_free(run_request *request)
{
    plugin_unload(request->plugin);
    strings_free(&request->inputs);
    strings_free(&request->other_words);
    strings_free(&request->nulls);
    free(request->types);
    arena_free(&request->texts);
}
