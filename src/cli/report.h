/* rankfold report FILE.h5 -o PAGE.html [--overwrite]: draws a run. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

/* argv[0] is the command's name. It answers --help itself. */
bool command_report(int argc, char **argv);

#endif
