/* The commands. Each gets its arguments with its own name first, and records why if it fails. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

bool command_run(int count, char **arguments);
bool command_submit(int count, char **arguments);
bool command_new(int count, char **arguments);
bool command_build(int count, char **arguments);
bool command_jobs(int count, char **arguments);
bool command_show(int count, char **arguments);
bool command_report(int count, char **arguments);

#endif
