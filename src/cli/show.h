/* rankfold show FILE.h5 [--table NAME] [--rows N]: prints a table. */
#ifndef CLI_SHOW_H
#define CLI_SHOW_H

/* argv[0] is the command's name. It answers --help itself. */
bool command_show(int argc, char **argv);

#endif
