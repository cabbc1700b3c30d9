/*
 * A survey is a chunk's guessed first record, and where the records end that follow from it.
 * Aligning walks the surveys in order, and scans again each chunk whose guess it finds wrong.
 */
#include "input/csv/reader.h"

#include "base/error.h"

enum { SURVEY_FIRST, SURVEY_NEXT, SURVEY_SOUND };

bool csv_survey(void *state, const chunk *part, chunk_survey *survey)
{
    csv_records *const records = &((csv_reader *)state)->records;
    bool sound = records_start(records, part, &survey->opaque[SURVEY_FIRST]);
    while (sound && (sound = records_advance(records)) &&
           (records_left(records) || records_broken(records)))
        while (records_left(records))
            records_take(records, 0);
    survey->opaque[SURVEY_NEXT] = records->offset;
    survey->opaque[SURVEY_SOUND] = sound;
    if (records->view.file == nullptr)
        return false;
    error_clear(); /* either the guess was wrong, or the reader will say what is, with its line */
    return true;
}

bool csv_align(void *state, chunk *parts, const chunk_survey *surveys, size_t count)
{
    const uint64_t last_end = parts[count - 1].end;
    uint64_t position = parts[0].begin;
    for (size_t i = 0; i < count; i++) {
        chunk_survey survey = surveys[i];
        parts[i].begin = position;
        parts[i].exact = true;
        if (position < parts[i].end) {
            const bool guessed =
                survey.opaque[SURVEY_SOUND] && survey.opaque[SURVEY_FIRST] == position;
            if (!guessed && !csv_survey(state, &parts[i], &survey))
                return false;
            position = survey.opaque[SURVEY_SOUND] ? survey.opaque[SURVEY_NEXT] : last_end;
        }
        parts[i].end = i + 1 < count ? position : MAX(last_end, parts[i].begin);
    }
    return true;
}
