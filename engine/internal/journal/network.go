package journal

import "path/filepath"

// NetworkFilesystem names the network filesystem that a home is on, or would be
// made on, and is "" for a local one. SQLite's write-ahead log is kept in step
// through shared memory, which two machines do not have.
func NetworkFilesystem(home string) string {
	for {
		kind, err := networkKind(home)
		if err == nil || filepath.Dir(home) == home {
			return kind
		}
		home = filepath.Dir(home)
	}
}
