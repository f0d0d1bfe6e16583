// Package jail confines one command on Linux, by a [Plan].
//
// The program starts itself again with [Flag], and this package's init takes
// over. It imports little, so that it runs before most other packages' init.
// There are three processes:
//
//   - The launcher stays outside, and stands in for the command: it passes
//     signals on, and ends as the command did.
//   - The warden is process 1 of new user, mount, network, PID and IPC
//     namespaces. It builds a file system of the plan's mounts alone.
//   - The command has no capability, and is under Landlock and seccomp.
//
// Neither mounts nor Landlock can keep a name that does not exist yet from being
// made in a writable folder. So Landlock lets the command change nothing in the
// project, and seccomp hands each attempt to the warden, which judges the place
// and acts in the command's stead. What the warden leaves to the kernel still
// meets Landlock, so changing an argument after it was read gains nothing.
package jail
