/* The parts of the page that have a file to themselves. Each appends its HTML. */
#ifndef CLI_REPORT_SECTIONS_H
#define CLI_REPORT_SECTIONS_H

#include "cli/report/html.h"
#include "cli/report/record.h"

void put_page(buffer *page, saved_run *run);

void put_verdict(buffer *page, saved_run *run);
void put_timeline(buffer *page, const saved_run *run);
void put_stages(buffer *page, saved_run *run);
void put_loss_curve(buffer *page, const sheet *history);

#endif
