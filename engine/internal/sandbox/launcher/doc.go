// Package launcher stays outside a sandbox and stands in for its command: it
// starts the warden, passes signals on, and ends as the command did.
//
// The program starts itself again with [Flag], and this package's init takes
// over. Go runs an init as soon as the package's imports have had theirs, in the
// order of their paths. So this one imports nothing that needs package unicode,
// such as fmt, strings or x/sys/unix, and comes before nearly all others.
package launcher
