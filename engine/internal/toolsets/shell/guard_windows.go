package shell

import (
	"os/exec"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// guardObject is a job object whose processes Windows ends when Catena's handle to it closes.
var guardObject = sync.OnceValues(func() (windows.Handle, error) {
	object, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(object, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return object, err
})

// guardKilledSince is never so, as a job object is no process.
func guardKilledSince(time.Time) bool { return false }

// startGuarded starts a command that dies with Catena. It is still worth running if that cannot be arranged.
func startGuarded(cmd *exec.Cmd) (release func(), err error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	if object, err := guardObject(); err == nil {
		_ = cmd.Process.WithHandle(func(process uintptr) {
			_ = windows.AssignProcessToJobObject(object, windows.Handle(process))
		})
	}
	return func() {}, nil
}
