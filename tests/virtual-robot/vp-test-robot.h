/* The virtual robot, for tests; see docs/virtual-robot.md. A test program has one robot, which ends
 * with the program, however that ends. With VP_TEST_ROBOT=STATE_FOLDER it uses the one running
 * there instead, as it is. Each of these fails the test rather than return an error. */
#pragma once

#include "vp-test.h"

/* Names the options of `robot start`, such as "--idle", or "--overlay" and a folder. Call it before
 * a test first needs the robot, which then boots. */
void vp_test_robot_configurev(const char *const *options);
#define vp_test_robot_configure(...)                                                               \
    vp_test_robot_configurev((const char *const[]){__VA_ARGS__, NULL})

const char *vp_test_robot_address(void);     /* of adbd: 127.0.0.1:PORT */
const char *vp_test_robot_ssh_address(void); /* ssh://root@127.0.0.1:PORT */

/* A file of the state folder: "id_ed25519", "known_hosts", "ssh_config" or "console.log". */
char *vp_test_robot_file(const char *name);

/* Runs a shell command on the robot as root, through the system's ssh: none of our code takes part.
 * Quote what is formatted into it with g_shell_quote(). */
VpTestRun *vp_test_robot_run_text(const char *command);
#define vp_test_robot_run(...) vp_test_robot_run_text(vp_test_format(__VA_ARGS__))

/* Likewise for a command that must succeed; returns its output without trailing white space. */
char *vp_test_robot_output_text(const char *command);
#define vp_test_robot_output(...) vp_test_robot_output_text(vp_test_format(__VA_ARGS__))
#define vp_test_robot_do(...) g_free(vp_test_robot_output(__VA_ARGS__))
void vp_test_robot_expect(const char *command, const char *expected);

/* Moves a file from the robot to the test's folder, and returns its path there. */
const char *vp_test_robot_fetch(const char *path, const char *name);

/* Lets samples land on every instruction, at a tenth of the speed. */
void vp_test_robot_set_singlestep(gboolean on);

/* Reboots it without warning and waits until it is back, at the same addresses. */
void vp_test_robot_reset(void);

/* The folder that `robot symbols`, `robot sysroot` or `robot packages ...` prints. Boots nothing.
 */
char *vp_test_robot_folderv(const char *const *command);
#define vp_test_robot_folder(...) vp_test_robot_folderv((const char *const[]){__VA_ARGS__, NULL})
