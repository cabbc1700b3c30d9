#include "run/checkpoint/input_state.h"

#include "base/digest.h"
#include "run/checkpoint/folder.h"
#include "run/progress.h"

#include <fcntl.h>
#include <unistd.h>

#define END_SIZE (16 * KIB)

/* Of the head and the tail of the file's first `size` bytes. */
static uint64_t digest_ends(const char *path, uint64_t size)
{
    char bytes[END_SIZE];
    const size_t part = MIN(size, sizeof bytes);
    const uint64_t offsets[] = {0, size - part};
    uint64_t digest = 0;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    for (size_t i = 0; i < COUNT_OF(offsets) && file >= 0; i++) {
        const ssize_t got = pread(file, bytes, part, (off_t)offsets[i]);
        digest_bytes(&digest, bytes, (size_t)MAX(got, 0));
    }
    if (file >= 0)
        close(file);
    return digest;
}

static bool has_only_grown(rf_input *source, uint32_t index, uint64_t old_size, uint64_t old_ends)
{
    const input_file *const file = &source->files.files[index];
    file_traits traits = {};
    return file->size > old_size && input_traits(source->plan, index, &traits) && traits.appends &&
           digest_ends(file->path, old_size) == old_ends;
}

/* The saved files must still be there, in their order. Returns what is wrong, or nullptr. */
static char *find_change(rf_input *source, unpacker *from, bool may_grow)
{
    const file_list *const files = &source->files;
    uint32_t index = 0;
    for (uint64_t left = take_u64(from); left > 0; left--, index++) {
        const char *const path = take_string(from);
        const uint64_t size = take_u64(from);
        const int64_t modified = (int64_t)take_u64(from);
        const uint64_t ends = take_u64(from);
        const uint32_t expected = index;
        while (index < files->count && strcmp(files->files[index].path, path) != 0)
            index++;
        if (index == files->count)
            return xasprintf("%s is no longer among the inputs, or has moved in their order", path);
        if (index > expected && !may_grow)
            return xasprintf("%s is a new input", files->files[expected].path);
        if (files->files[index].size == size && files->files[index].modified_ns == modified)
            source->ends[index] = ends;
        else if (!may_grow || !has_only_grown(source, index, size, ends))
            return xasprintf("%s has changed", path);
    }
    return index < files->count && !may_grow
               ? xasprintf("%s is a new input", files->files[index].path)
               : nullptr;
}

static void resume_from(rf_task *task, rf_input *source, const buffer *head)
{
    unpacker from = unpack(head);
    const uint64_t generation = take_u64(&from);
    const bool exact = take_u64(&from) != 0;
    const rf_text lasting = take_sized(&from);
    char *const change = find_change(source, &from, task->config->incremental);
    if (change != nullptr) {
        progress_note("%s: %s.", change,
                      task->config->incremental ? "recounting everything" : "starting over");
        free(change);
        return;
    }
    source->generation = generation;
    source->exact = exact;
    buffer_put(&source->lasting, lasting.data, lasting.size);
    digest_bytes(&source->saved_digest, head->data, head->size);
}

/* The first input's state is written before all else, so no work can be there without it. */
static bool is_orphaned(const rf_task *task)
{
    buffer names = {};
    if (task->input_count > 1)
        return false;
    saved_list(task->saved, "map-", &names);
    saved_list(task->saved, "journal-", &names);
    const bool found = names.size > 0;
    buffer_free(&names);
    return found;
}

bool input_state_resume(rf_task *task, rf_input *source)
{
    const saved_name name = saved_prefix("input", source->number);
    buffer head = {};
    source->generation = unique_number();
    source->ends = xcalloc(source->files.count, sizeof *source->ends);
    const saved_status status = saved_read(task->saved, name.text, &head, nullptr, 0);
    if (status == SAVED_READ)
        resume_from(task, source, &head);
    else if (status == SAVED_DAMAGED || (status == SAVED_MISSING && is_orphaned(task)))
        checkpoint_report_damage(task->saved);
    buffer_free(&head);

    for (size_t i = 0; i < source->files.count && task->config->incremental; i++)
        if (source->ends[i] == 0)
            source->ends[i] = digest_ends(source->files.files[i].path, source->files.files[i].size);
    checkpoint_keep(task->saved, name.text);
    return !failed() && input_state_save(task, source);
}

bool input_state_save(rf_task *task, rf_input *source)
{
    buffer head = {};
    buffer_put_u64(&head, source->generation);
    buffer_put_u64(&head, source->exact);
    buffer_put_sized(&head, source->lasting.data, source->lasting.size);
    buffer_put_u64(&head, source->files.count);
    for (size_t i = 0; i < source->files.count; i++) {
        const input_file *const file = &source->files.files[i];
        buffer_put_string(&head, file->path);
        buffer_put_u64(&head, file->size);
        buffer_put_u64(&head, (uint64_t)file->modified_ns);
        buffer_put_u64(&head, source->ends[i]);
    }
    uint64_t digest = 0;
    digest_bytes(&digest, head.data, head.size);
    const bool saved =
        digest == source->saved_digest ||
        saved_write(task->saved, saved_prefix("input", source->number).text, &head, nullptr, 0);
    source->saved_digest = digest;
    buffer_free(&head);
    return saved;
}
