package chat

import (
	"os"
	"time"

	"golang.org/x/sys/windows"
)

const terminalInput, terminalOutput = "CONIN$", "CONOUT$"

func waitForKeys(keys *os.File, limit time.Duration) (ready bool, err error) {
	event, err := windows.WaitForSingleObject(windows.Handle(keys.Fd()), uint32(limit.Milliseconds()))
	return event == windows.WAIT_OBJECT_0, err
}

func discardTyped(keys *os.File) error {
	return windows.FlushConsoleInputBuffer(windows.Handle(keys.Fd()))
}
