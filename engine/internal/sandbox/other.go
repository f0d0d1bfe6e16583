//go:build !linux

package sandbox

import (
	"fmt"
	"runtime"
)

func check() error {
	return fmt.Errorf("%w on %s: it needs Linux, which a virtual machine can provide", ErrUnavailable, runtime.GOOS)
}

func wrap(Spec, string, []string, []string) (*Run, error) { return nil, check() }
