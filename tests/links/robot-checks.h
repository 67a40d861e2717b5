/* Steps that the tests of several links share. Each fails the test rather than return an error. */
#pragma once

#include "vp-link.h"
#include "vp-robot.h"

/* For an ADB or SSH address. `options` may be NULL. */
VpLink *connect_link(const char *address, const VpConnectOptions *options);
VpRobot *connect_robot(const char *address, const VpConnectOptions *options);

/* The error of a connection that must fail. */
GError *fail_to_connect(const char *address, const VpConnectOptions *options);

/* A new, empty folder in the test's home. */
const char *make_folder(const char *name);

void write_file(const char *path, const char *text);

/* Starts recording a command that waits for ever, and returns once the recorder has spoken. */
VpRecordSession *start_recording(VpRobot *robot, GString *received);

/* Reads until the session ends or fails. */
VpSessionStatus read_to_end(VpRecordSession *session, GString *received, GError **error);

/* Stops it, and checks that the stream ends with a good END chunk. */
void finish_recording(VpRecordSession *session, GString *received);

/* Records a shell script to its end, and returns what came between the chunks. */
char *record_output(VpRobot *robot, const char *script);

/* Lists processes, records, gets a command's output, is refused a cleaning meanwhile, and cleans.
 */
void check_whole_job(VpRobot *robot);
