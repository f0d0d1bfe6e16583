// Package jail confines one command on Linux, by a [Plan].
//
// The program starts itself again, and an init takes over. This package imports
// little, so that its init runs before the costly ones. There are three processes:
//
//   - The launcher, which has a package of its own, stays outside.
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
