package jail

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/catena/catena/engine/internal/sandbox/launcher"
)

// The files that the warden and the proxy inherit. Only the proxy has the last two, and its lineFD tells of the warden's end.
const (
	notesFD = launcher.NotesFD
	lineFD  = launcher.LineFD

	planFD          = lineFD + 1
	firstListenerFD = lineFD + 2
)

func init() {
	if len(os.Args) < 2 {
		return
	}
	switch os.Args[1] {
	case launcher.WardenFlag:
		launcher.Fail(ward(os.Args[2:]))
	case launcher.ProxyFlag:
		awaitCaller()
	}
}

// takePlan waits until the plan is written, and empties its file, so that it serves once.
func takePlan() (*Plan, error) {
	if _, err := retry(func() (int, error) { return 0, unix.Flock(notesFD, unix.LOCK_EX) }); err != nil {
		return nil, err
	}
	plan, err := readPlan(notesFD)
	if err != nil {
		return nil, err
	}
	if err := unix.Ftruncate(notesFD, 0); err != nil {
		return nil, err
	}
	return plan, unix.Flock(notesFD, unix.LOCK_UN)
}

func readPlan(file int) (*Plan, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(file, &stat); err != nil {
		return nil, err
	}
	data := make([]byte, stat.Size)
	if _, err := unix.Pread(file, data, 0); err != nil {
		return nil, err
	}
	return decode(data)
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err != unix.EINTR { //nolint:errorlint // a bare errno
			return n, err
		}
	}
}

func closeAll(files ...int) {
	for _, file := range files {
		_ = unix.Close(file)
	}
}
