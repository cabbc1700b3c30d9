#include "run/checkpoint/job_digest.h"

#include "base/digest.h"

#include <sys/stat.h>

static void digest_file(uint64_t *digest, const char *path)
{
    struct stat status = {};
    stat(path, &status);
    digest_number(digest, (uint64_t)status.st_size);
    digest_number(digest, (uint64_t)status.st_mtim.tv_sec);
    digest_number(digest, (uint64_t)status.st_mtim.tv_nsec);
}

static void digest_reading(uint64_t *digest, const read_options *reading)
{
    const uint64_t numbers[] = {reading->format,
                                (uint8_t)reading->delimiter,
                                (uint8_t)reading->decimal,
                                reading->has_skip,
                                reading->skip,
                                reading->no_header,
                                reading->null_count,
                                reading->type_count,
                                reading->skip_bad_rows};
    digest_bytes(digest, numbers, sizeof numbers);
    digest_string(digest, reading->encoding);
    digest_string(digest, reading->date_format);
    digest_string(digest, reading->table);
    for (size_t i = 0; i < reading->null_count; i++)
        digest_string(digest, reading->nulls[i]);
    for (size_t i = 0; i < reading->type_count; i++) {
        digest_string(digest, reading->types[i].column);
        digest_number(digest, reading->types[i].type);
    }
}

uint64_t job_digest(const run_config *config)
{
    const char *const revision = config->plugin->job->revision;
    uint64_t digest = revision != nullptr ? 0 : config->plugin->fingerprint;
    digest_string(&digest, revision);
    const rf_option *const options = config->plugin->job->options;
    for (size_t i = 0; options != nullptr && options[i].name != nullptr; i++) {
        digest_string(&digest, config->job_options[i]);
        if (options[i].type == RF_OPTION_FILE && config->job_options[i] != nullptr)
            digest_file(&digest, config->job_options[i]);
    }
    digest_reading(&digest, &config->reading);
    digest_number(&digest, config->incremental);
    return digest;
}
