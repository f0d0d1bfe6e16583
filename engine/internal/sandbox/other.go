package sandbox

import (
	"fmt"
	"runtime"
)

func check() error {
	return fmt.Errorf("%w on %s/%s: it needs Linux on amd64 or arm64, which a virtual machine can provide", ErrUnavailable, runtime.GOOS, runtime.GOARCH)
}

func wrap(Spec, []string, []string) (*Run, error) { return nil, check() }

func (*Run) explain(string) string { return "" }
